package openapi

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/mdcp/mdcp/internal/rawjson"
)

const (
	maxDocument = 64 << 20
	maxDepth    = 200 // of YAML and of schemas
	maxHops     = 32  // from reference to reference
)

// A document stays JSON text, so that property order and digits survive, and
// is decoded piece by piece, so that a bad piece spoils nothing else.
type document struct {
	root    json.RawMessage
	version string
	indexes map[string]map[string]json.RawMessage // children, by their parent's pointer
}

func parse(data []byte) (*document, error) {
	data = bytes.TrimPrefix(data, []byte("\xef\xbb\xbf"))
	root, err := rawjson.Compact(data)
	if err != nil {
		var node yaml.Node
		if err := yaml.Unmarshal(data, &node); err != nil {
			return nil, fmt.Errorf("it is neither JSON nor YAML: %w", err)
		}
		w := yamlWriter{budget: 20*len(data) + 1<<16}
		if root = w.value(&node, 0); w.budget < 0 {
			return nil, errors.New("its YAML nests too deeply or its aliases expand too far")
		}
	}
	if rawjson.Get(root, "swagger") != nil {
		return nil, errors.New("it is Swagger 2; convert it to OpenAPI 3, for example with swagger2openapi")
	}
	version := scalar(rawjson.Get(root, "openapi"))
	if !strings.HasPrefix(version, "3.") {
		return nil, errors.New(`it has no "openapi" field of version 3.0 or 3.1`)
	}
	return &document{root: root, version: version, indexes: map[string]map[string]json.RawMessage{}}, nil
}

// lookup returns what a reference within the document points to, or nil.
func (d *document) lookup(ref string) json.RawMessage {
	pointer, ok := strings.CutPrefix(ref, "#/")
	if !ok {
		return nil
	}
	value, at := d.root, ""
	for step := range strings.SplitSeq(pointer, "/") {
		if d.indexes[at] == nil {
			d.indexes[at] = children(value)
		}
		if plain, err := url.PathUnescape(step); err == nil {
			step = plain
		}
		if value = d.indexes[at][strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~")]; value == nil {
			return nil
		}
		at += "/" + step
	}
	return value
}

func children(value json.RawMessage) map[string]json.RawMessage {
	index := maps.Collect(rawjson.Members(value))
	for element := range rawjson.Elements(value) {
		index[strconv.Itoa(len(index))] = element
	}
	return index
}

// resolve follows references to their end. It returns nil for one that leads
// nowhere, in a circle or out of the document.
func (d *document) resolve(value json.RawMessage) json.RawMessage {
	for range maxHops {
		ref := field(value, "$ref")
		if ref == "" {
			return value
		}
		value = d.lookup(ref)
	}
	return nil
}

func field(object json.RawMessage, name string) string {
	return rawjson.String(rawjson.Get(object, name))
}

// scalar returns a string's text, and any other value as it is written.
func scalar(value json.RawMessage) string {
	if rawjson.Kind(value) == '"' {
		return rawjson.String(value)
	}
	return string(value)
}

// A yamlWriter turns YAML into JSON. Its budget goes negative when it gives up.
type yamlWriter struct{ budget int }

func (w *yamlWriter) value(n *yaml.Node, depth int) json.RawMessage {
	if w.budget -= 1 + len(n.Value); w.budget < 0 || depth > maxDepth {
		w.budget = -1
		return json.RawMessage("null")
	}
	switch n.Kind {
	case yaml.DocumentNode:
		return w.value(n.Content[0], depth)
	case yaml.AliasNode:
		return w.value(n.Alias, depth+1)
	case yaml.MappingNode:
		return w.mapping(n, depth+1)
	case yaml.SequenceNode:
		values := make([]json.RawMessage, len(n.Content))
		for i, child := range n.Content {
			values[i] = w.value(child, depth+1)
		}
		return rawjson.Array(values)
	}
	switch n.ShortTag() {
	case "!!null":
		return json.RawMessage("null")
	case "!!bool", "!!int", "!!float":
		if literal := []byte(strings.ToLower(n.Value)); rawjson.Valid(literal) {
			return literal
		}
	}
	return rawjson.Quote(n.Value)
}

func (w *yamlWriter) mapping(n *yaml.Node, depth int) json.RawMessage {
	var object rawjson.Object
	var merged []json.RawMessage
	seen := map[string]bool{}
	add := func(name string, value json.RawMessage) {
		if !seen[name] {
			seen[name] = true
			object.Add(name, value)
		}
	}
	for i := 0; i+1 < len(n.Content); i += 2 {
		key := n.Content[i]
		w.budget -= len(key.Value)
		if value := w.value(n.Content[i+1], depth); key.ShortTag() == "!!merge" {
			merged = append(merged, listOf(value)...)
		} else {
			add(key.Value, value)
		}
	}
	for _, source := range merged {
		for name, value := range rawjson.Members(source) {
			add(name, value)
		}
	}
	return object.JSON()
}
