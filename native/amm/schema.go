package amm

import (
	"encoding/json"
	"reflect"
	"strings"

	"github.com/mdcp/mdcp/internal/rawjson"
)

// schemaOf writes the closed JSON Schema of a struct, as the tools of one
// family see it. It reads these field tags:
//
//	json      the name; with omitempty the field is optional, else a pointer is nullable
//	doc       the description; doc-FAMILY overrides it
//	only      the one family that has the field
//	optional  a family for which the field is optional
//	schema    keywords that replace those of the Go type
func schemaOf(t reflect.Type, f family) json.RawMessage {
	w := schemaWriter{family: string(f)}
	w.put("{")
	w.keywords(t)
	w.put("}")
	return w.out
}

type schemaWriter struct {
	family string
	out    []byte
}

func (w *schemaWriter) put(parts ...string) {
	for _, part := range parts {
		w.out = append(w.out, part...)
	}
}

func (w *schemaWriter) keywords(t reflect.Type) {
	switch t.Kind() {
	case reflect.Struct:
		w.put(`"type":"object","additionalProperties":false,"properties":{`)
		required := w.properties(t, []string{})
		w.put(`},"required":[`, strings.Join(required, ","), "]")
	case reflect.Slice, reflect.Array:
		w.put(`"type":"array","items":{`)
		w.keywords(t.Elem())
		w.put("}")
	case reflect.Pointer:
		w.put(`"type":[`, scalar(t.Elem()), `,"null"]`)
	default:
		w.put(`"type":`, scalar(t))
	}
}

// properties writes a struct's fields, and adds the required ones to a list.
func (w *schemaWriter) properties(t reflect.Type, required []string) []string {
	for field := range t.Fields() {
		if field.Anonymous {
			required = w.properties(field.Type, required)
			continue
		}
		if only := field.Tag.Get("only"); only != "" && only != w.family {
			continue
		}
		name, omitted := strings.CutSuffix(field.Tag.Get("json"), ",omitempty")
		if !omitted && field.Tag.Get("optional") != w.family {
			required = append(required, `"`+name+`"`)
		}
		if omitted && field.Type.Kind() == reflect.Pointer {
			field.Type = field.Type.Elem()
		}
		w.property(name, field)
	}
	return required
}

func (w *schemaWriter) property(name string, field reflect.StructField) {
	if w.out[len(w.out)-1] != '{' {
		w.put(",")
	}
	w.put(`"`, name, `":{`)
	if own := field.Tag.Get("schema"); own != "" {
		w.put(strings.ReplaceAll(own, "'", `"`))
	} else {
		w.keywords(field.Type)
	}
	doc, ok := field.Tag.Lookup("doc-" + w.family)
	if !ok {
		doc = field.Tag.Get("doc")
	}
	if doc != "" {
		w.put(`,"description":`, string(rawjson.Quote(doc)))
	}
	w.put("}")
}

func scalar(t reflect.Type) string {
	switch t.Kind() {
	case reflect.String:
		return `"string"`
	case reflect.Bool:
		return `"boolean"`
	case reflect.Int:
		return `"integer"`
	default:
		return `"number"`
	}
}
