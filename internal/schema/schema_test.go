package schema

import (
	"bytes"
	"encoding/json"
	"slices"
	"testing"
)

func TestReferences(t *testing.T) {
	for ref, rest := range map[string]string{
		"#/definitions/a~1b%20c":   `"definitions":{"a/b c":{"title":"found"}}`,
		"#/components/schemas/Pet": `"components":{"schemas":{"Pet":{"title":"found"}}}`,
		"#/anyOf/1":                `"anyOf":[{},{"title":"found"}]`,
		"#pet":                     `"$defs":{"a":{"$anchor":"pet","title":"found"}}`,
		"urn:pet#/$defs/b":         `"$defs":{"a":{"$id":"urn:pet","$defs":{"b":{"title":"found"}}}}`,
	} {
		n := Read([]byte(`{"$ref":"` + ref + `",` + rest + `}`))
		if len(n.AllOf) != 1 || n.AllOf[0].Title != "found" {
			t.Errorf("%s did not resolve", ref)
		}
	}
	if n := Read([]byte(`{"$ref":"other.json#/a"}`)); !n.Lossy || n.AllOf != nil {
		t.Error("a reference to another document should be dropped")
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{`{"$ref":"#"}`, ` {"b" : [1, "x"], "b":{"anyOf":[{"$ref":"#/b"}]},"$ref":"#/b"}`, `[1,]`, `{"a"}`, `1 2`, ``} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Parse(data)
		if len(data) <= MaxDepth && (err == nil) != json.Valid(data) {
			t.Fatalf("Parse: %v, but json.Valid: %t", err, json.Valid(data))
		}
		if err == nil && !bytes.Equal(v.Raw, bytes.TrimSpace(data)) {
			t.Fatalf("Raw is %q", v.Raw)
		}
		done := map[*Node]bool{}
		var visit func(n *Node, above []*Node)
		visit = func(n *Node, above []*Node) {
			if slices.Contains(above, n) {
				t.Fatal("a cycle consumes no input")
			}
			if !done[n] {
				done[n] = true
				for _, slot := range n.inPlace() {
					visit(*slot, append(above, n))
				}
			}
		}
		visit(Read(data), nil)
	})
}
