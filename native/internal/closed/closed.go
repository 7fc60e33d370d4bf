// Package closed writes the closed JSON Schemas of native tools.
package closed

import (
	"encoding/json"
	"strings"

	"github.com/mdcp/mdcp/internal/rawjson"
)

// Object returns a closed schema from pairs of name and schema. A name that
// ends in "?" is optional.
func Object(pairs ...string) json.RawMessage {
	var properties rawjson.Object
	required := []string{}
	for i := 0; i+1 < len(pairs); i += 2 {
		name, optional := strings.CutSuffix(pairs[i], "?")
		properties.Add(name, []byte(pairs[i+1]))
		if !optional {
			required = append(required, name)
		}
	}
	return new(rawjson.Object).Add("type", []byte(`"object"`)).Add("properties", properties.JSON()).
		Add("required", rawjson.Marshal(required)).Add("additionalProperties", []byte("false")).JSON()
}
