package search

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestSchemaText(t *testing.T) {
	deep := strings.Repeat(`{"items":`, 500) + `{"description":"deep"}` + strings.Repeat("}", 500)
	for _, c := range []struct{ why, schema, names, descriptions string }{
		{"nested, in order", `{"properties":{"z":{"description":"Last."},"a":{"items":{"properties":{"b":true}}}}}`, "z a b", "Last."},
		{"properties named like keywords", `{"properties":{"description":{"title":"T"},"properties":{}}}`, "description properties", "T"},
		{"enumerations", `{"anyOf":[{"enum":["buy",1,{"title":"no"},"sell"]},{"const":"hold"},{"const":"buy"}]}`, "", "buy sell hold"},
		{"recursive definition", `{"$ref":"#/$defs/n","$defs":{"n":{"properties":{"next":{"$ref":"#/$defs/n"}}}}}`, "next", ""},
		{"values are not schemas", `{"default":{"description":"no"},"examples":[{"properties":{"no":1}}]}`, "", ""},
		{"wrong types", `{"properties":[],"description":7,"enum":"x","title":"kept"}`, "", "kept"},
		{"cut short", `{"properties":{"a":{},"b":{"descr`, "a b", ""},
		{"too deep", `{"items":` + deep + `,"title":"after"}`, "", "after"},
		{"absent", "", "", ""},
	} {
		names, descriptions := SchemaText(json.RawMessage(c.schema))
		if names != c.names || descriptions != c.descriptions {
			t.Errorf("%s: got %q and %q, want %q and %q", c.why, names, descriptions, c.names, c.descriptions)
		}
	}
}

func TestSchemaTextIsBounded(t *testing.T) {
	var schema strings.Builder
	schema.WriteString(`{"properties":{`)
	for i := range 50_000 {
		fmt.Fprintf(&schema, `"p%d":{"description":"é%d"},`, i, i)
	}
	schema.WriteString(`"last":{}}}`)
	names, descriptions := SchemaText(json.RawMessage(schema.String()))
	for _, text := range []string{names, descriptions} {
		if len(text) < maxFieldBytes/2 || len(text) > maxFieldBytes {
			t.Errorf("got %d bytes, want nearly %d", len(text), maxFieldBytes)
		}
	}
}

func FuzzSchemaText(f *testing.F) {
	f.Add(`{"properties":{"a":{"enum":["x"],"description":"\ud800"}},"oneOf":[[{}]]}`)
	f.Add(`{"properties":{"a":]`)
	f.Fuzz(func(t *testing.T, schema string) {
		names, descriptions := SchemaText(json.RawMessage(schema))
		for _, text := range []string{names, descriptions} {
			if len(text) > maxFieldBytes || !utf8.ValidString(text) {
				t.Fatalf("got %q", text)
			}
		}
	})
}
