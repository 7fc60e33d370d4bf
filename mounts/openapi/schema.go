package openapi

import (
	"encoding/json"
	"path"
	"slices"
	"strings"

	"github.com/mdcp/mdcp/internal/rawjson"
)

// A bundle makes one self-contained schema out of parts of a document.
type bundle struct {
	doc *document
	// absent is "readOnly" or "writeOnly": the mark of properties that are
	// not required in this direction.
	absent string
	refs   []string          // in the order in which they were reached
	names  map[string]string // by reference
	taken  nameSet
}

func (d *document) bundle(absent string) *bundle {
	return &bundle{doc: d, absent: absent, names: map[string]string{}, taken: nameSet{}}
}

// finish adds the definitions that root reaches to it.
func (b *bundle) finish(root json.RawMessage) json.RawMessage {
	if len(b.refs) == 0 {
		return root
	}
	var defs rawjson.Object
	for i := 0; i < len(b.refs); i++ { // Copying reaches more.
		defs.Add(b.names[b.refs[i]], b.copy(b.doc.lookup(b.refs[i]), 0))
	}
	return with(root, "$defs", defs.JSON())
}

// copy returns a schema without examples and extensions, its references
// pointing into $defs. One that cannot be followed accepts anything.
func (b *bundle) copy(schema json.RawMessage, depth int) json.RawMessage {
	var out rawjson.Object
	switch kind := rawjson.Kind(schema); {
	case depth > maxDepth:
		return out.JSON()
	case kind == 't' || kind == 'f':
		return schema
	case kind == '[':
		var list []json.RawMessage
		for element := range rawjson.Elements(schema) {
			list = append(list, b.copy(element, depth+1))
		}
		return rawjson.Array(list)
	}
	for key, value := range rawjson.Members(schema) {
		switch key {
		case "example", "examples", "xml", "externalDocs", "discriminator", "$id", "$schema", "$anchor", "$defs", "definitions":
		case "$ref":
			if name := b.define(rawjson.String(value)); name != "" {
				out.Add(key, rawjson.Quote("#/$defs/"+name))
			}
		case "properties", "patternProperties", "dependentSchemas":
			var members rawjson.Object
			for name, member := range rawjson.Members(value) {
				members.Add(name, b.copy(member, depth+1))
			}
			out.Add(key, members.JSON())
		case "items", "prefixItems", "additionalItems", "unevaluatedItems", "contains", "additionalProperties", "unevaluatedProperties",
			"propertyNames", "allOf", "anyOf", "oneOf", "not", "if", "then", "else", "contentSchema":
			out.Add(key, b.copy(value, depth+1))
		case "required":
			properties := children(rawjson.Get(schema, "properties"))
			out.Add(key, rawjson.Array(slices.DeleteFunc(slices.Collect(rawjson.Elements(value)), func(name json.RawMessage) bool {
				return string(rawjson.Get(properties[rawjson.String(name)], b.absent)) == "true"
			})))
		default:
			if key == "x-nullable" || !strings.HasPrefix(key, "x-") {
				out.Add(key, value)
			}
		}
	}
	return out.JSON()
}

func (b *bundle) define(ref string) string {
	if b.names[ref] == "" && b.doc.lookup(ref) != nil {
		b.names[ref] = b.taken.claim(strings.Join(words(path.Base(ref)), "_"))
		b.refs = append(b.refs, ref)
	}
	return b.names[ref]
}

// with returns object with one member set, or removed if value is nil.
func with(object json.RawMessage, name string, value json.RawMessage) json.RawMessage {
	var out rawjson.Object
	for key, member := range rawjson.Members(object) {
		if key != name {
			out.Add(key, member)
		}
	}
	if value != nil {
		out.Add(name, value)
	}
	return out.JSON()
}

// listOf returns an array's elements, or any other value alone.
func listOf(value json.RawMessage) []json.RawMessage {
	if rawjson.Kind(value) == '[' {
		return slices.Collect(rawjson.Elements(value))
	}
	return []json.RawMessage{value}
}

func hasType(schema json.RawMessage, name string) bool {
	return slices.ContainsFunc(listOf(rawjson.Get(schema, "type")), func(t json.RawMessage) bool { return rawjson.String(t) == name })
}
