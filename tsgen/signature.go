package tsgen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/mdcp/mdcp/internal/schema"
)

// signature is a function, ready to print.
type signature struct {
	name, doc string
	params    []field
	// bare says that the one parameter is an object of named arguments. It is
	// spelt out in place even if another function takes the same.
	bare   bool
	result *typ // nil if unknown
}

// convert returns the signatures of funcs and the named types that they use.
func convert(funcs []Func, f form, maxDoc int) ([]signature, []*typ) {
	types := table{}
	start := func(input bool) *converter {
		return &converter{table: types, form: f, maxDoc: maxDoc, input: input, done: map[*schema.Node]*typ{}}
	}
	signatures := make([]signature, len(funcs))
	for i, fn := range funcs {
		hint := fn.Name[strings.LastIndexByte(fn.Name, '.')+1:]
		s := signature{name: fn.Name}
		if f != brief {
			s.doc = summary(fn, maxDoc)
		}
		s.params, s.bare = start(true).parameters(schema.Read(fn.Input), hint+"Args")
		if fn.Output != nil {
			if t := start(false).root(schema.Read(fn.Output), hint+"Result"); !t.is("any") {
				s.result = t
			}
		}
		signatures[i] = s
	}
	return signatures, nameTypes(signatures)
}

func (c *converter) parameters(n *schema.Node, hint string) (params []field, bare bool) {
	t := c.root(n, hint)
	if params := c.positional(n); params != nil {
		return params, false
	}
	switch {
	case t.kind == object && len(t.fields) == 0 && (t.rest == nil || t.isFreeObject() && n.Properties != nil && n.Additional == nil):
		return nil, false
	case t.is("any") || t.is("never"):
		t = c.object(&schema.Node{}, hint)
	}
	if t.kind == keyword || t.kind == array || t.kind == tuple || t.isLiterals() {
		return []field{{name: "input", typ: t, doc: c.describe(n)}}, false
	}
	return []field{{name: "args", typ: t, optional: acceptsEmpty(t, 3)}}, t.kind == object && len(t.fields) > 0
}

// positional returns the parameters that x-positional lists, or nil if it does
// not list properties of an object.
func (c *converter) positional(n *schema.Node) []field {
	var params []field
	taken := map[string]bool{}
	for i, name := range n.Positional {
		if c.done[n.Property(name)] == nil {
			return nil
		}
		param := c.field(n, schema.Property{Name: name, Node: n.Property(name)})
		if !isIdentifier(name) {
			param.name = "arg" + strconv.Itoa(i)
		}
		for isReserved(param.name) || taken[param.name] {
			param.name += "_"
		}
		taken[param.name] = true
		params = append(params, param)
	}
	required := false
	for i := range slices.Backward(params) {
		if p := &params[i]; p.optional && required {
			p.typ, p.optional = c.union(p.name, p.typ, c.keyword("undefined")), false
		}
		required = !params[i].optional
	}
	return params
}

// acceptsEmpty reports whether {} is plainly a t, looking so many levels down.
func acceptsEmpty(t *typ, levels int) bool {
	if levels == 0 {
		return false
	}
	switch t.kind {
	case object:
		return !slices.ContainsFunc(t.fields, func(f field) bool { return !f.optional })
	case alias:
		return acceptsEmpty(t.rest, levels-1)
	case union:
		return slices.ContainsFunc(t.fields, func(f field) bool { return acceptsEmpty(f.typ, levels-1) })
	case intersection:
		return !slices.ContainsFunc(t.fields, func(f field) bool { return !acceptsEmpty(f.typ, levels-1) })
	default:
		return false
	}
}
