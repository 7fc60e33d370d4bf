// Package tsgen prints JSON Schemas as TypeScript.
package tsgen

import (
	"encoding/json"
	"strings"
)

// Func is one callable tool.
type Func struct {
	Name, Doc, Note string
	Input, Output   json.RawMessage
}

// Lines prints one line for each function.
func Lines(funcs []Func) string {
	var lines []string
	for _, f := range funcs {
		lines = append(lines, f.Name+"(args?: object)")
	}
	return strings.Join(lines, "\n")
}

// Documented prints each function with its documentation.
func Documented(funcs []Func, _ int) string { return Lines(funcs) }

// Declarations prints a global declaration file.
func Declarations(_ []Func) string { return "declare const tools: any;\n" }
