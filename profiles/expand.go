package profiles

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
)

const maxNestedDefaults = 8

var errReference = errors.New("a reference should look like ${VAR} or ${VAR:-default}; write $${ for a literal ${")

// An expander replaces ${…} references, and remembers what it met. What a
// variable holds is never expanded in turn.
type expander struct {
	env       environ
	workspace string
	// lenient keeps a ${…} that is no reference, such as a shell's ${1%.*},
	// as clients do.
	lenient bool
	// filled counts an empty variable as missing.
	filled bool

	used    []variable
	unset   []string // the variables among the missing
	missing []string // what to do about each reference that has no value
}

type variable struct{ name, value string }

func (x *expander) expand(text string, depth int) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(text, "${")
		out.WriteString(before)
		if !found {
			return out.String(), nil
		}
		if strings.HasSuffix(before, "$") { // the escape $${
			out.WriteByte('{')
			text = after
			continue
		}
		end := closingBrace(after)
		if end < 0 || depth > maxNestedDefaults {
			if !x.lenient {
				return "", errReference
			}
			return out.String() + "${" + after, nil
		}
		value, err := x.reference(after[:end], depth)
		if err != nil {
			return "", err
		}
		out.WriteString(value)
		text = after[end+1:]
	}
}

func closingBrace(text string) int {
	open := 1
	for i := range len(text) {
		switch text[i] {
		case '{':
			open++
		case '}':
			if open--; open == 0 {
				return i
			}
		}
	}
	return -1
}

func (x *expander) reference(body string, depth int) (string, error) {
	switch body {
	case "workspaceFolder", "workspaceRoot":
		return x.workspace, nil
	case "workspaceFolderBasename":
		return filepath.Base(x.workspace), nil
	case "pathSeparator", "/":
		return string(filepath.Separator), nil
	case "userHome":
		if x.env.home() == "" {
			x.lacks("set HOME in mdcp's environment")
		}
		return x.env.home(), nil
	}
	name, fallback, hasFallback := strings.Cut(strings.TrimPrefix(body, "env:"), ":-")
	if kind, id, _ := strings.Cut(name, ":"); id != "" && slices.Contains([]string{"input", "config", "command"}, kind) {
		stand := strings.ToUpper(strings.Join(words(id), "_"))
		x.lacks(fmt.Sprintf("replace ${%s}, which only VS Code can fill in, with ${env:%s} and set %[2]s", name, stand))
		return "", nil
	}
	if !isVariableName(name) {
		if x.lenient {
			return "${" + body + "}", nil
		}
		return "", errReference
	}
	value, set := x.env.lookup(name)
	switch {
	case value != "":
		x.used = append(x.used, variable{name, value})
	case hasFallback:
		return x.expand(fallback, depth+1)
	case !set || x.filled:
		if !slices.Contains(x.unset, name) {
			x.unset = append(x.unset, name)
		}
		x.lacks("set " + name + " in mdcp's environment")
	}
	return value, nil
}

func (x *expander) lacks(remedy string) {
	if !slices.Contains(x.missing, remedy) {
		x.missing = append(x.missing, remedy)
	}
}

func isVariableName(name string) bool {
	for i, c := range name {
		letter := c == '_' || 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if !letter && (i == 0 || c < '0' || c > '9') {
			return false
		}
	}
	return name != ""
}
