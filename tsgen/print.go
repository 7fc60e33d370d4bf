package tsgen

import "strings"

// place says how tightly a type must bind to go without parentheses.
type place int

const (
	inUnion place = iota
	inIntersection
	inArray
)

type printer struct {
	form   form
	out    strings.Builder
	indent int
}

func (p *printer) write(parts ...string) {
	for _, part := range parts {
		p.out.WriteString(part)
	}
}

func (p *printer) newline() { p.write("\n", strings.Repeat("  ", p.indent)) }

// use prints a type by its name if it has one.
func (p *printer) use(t *typ, at place) {
	switch {
	case t.name == "":
		p.spell(t, at)
	case p.form == declared:
		p.write(namespace, ".", t.name)
	default:
		p.write(t.name)
	}
}

// spell prints a type's structure.
func (p *printer) spell(t *typ, at place) {
	switch t.kind {
	case keyword, literal:
		p.write(t.text)
	case alias:
		p.use(t.rest, at)
	case array:
		p.use(t.rest, inArray)
		p.write("[]")
	case tuple:
		p.tuple(t)
	case object:
		p.object(t)
	case union:
		p.join(t, " | ", inUnion, at)
	case intersection:
		p.join(t, " & ", inIntersection, at)
	}
}

func (p *printer) join(t *typ, operator string, inside, at place) {
	if at > inside {
		p.write("(")
		defer p.write(")")
	}
	for i, member := range t.fields {
		if i > 0 {
			p.write(operator)
		}
		p.use(member.typ, inside)
	}
}

func (p *printer) tuple(t *typ) {
	p.write("[")
	for i, element := range t.fields {
		if i > 0 {
			p.write(", ")
		}
		if element.optional {
			p.use(element.typ, inArray)
			p.write("?")
		} else {
			p.use(element.typ, inUnion)
		}
	}
	if t.rest != nil {
		p.write(", ...")
		p.use(t.rest, inArray)
		p.write("[]")
	}
	p.write("]")
}

func (p *printer) object(t *typ) {
	switch {
	case p.form != declared && t.isFreeObject():
		p.write("object")
		return
	case p.form == declared && t.fields == nil && t.rest == nil:
		p.write(emptyObject)
		return
	}
	tall := p.form == declared && t.fields != nil
	p.write("{")
	p.indent++
	for i, f := range t.fields {
		p.separate(i, tall)
		p.field(propertyKey(f.name), f)
	}
	if t.rest != nil {
		p.separate(len(t.fields), tall)
		p.field("[key: string]", field{typ: t.rest})
	}
	p.indent--
	if tall {
		p.newline()
	}
	p.write("}")
}

// separate starts the member with the given index.
func (p *printer) separate(index int, tall bool) {
	if index > 0 {
		p.write(",")
	}
	if tall {
		p.newline()
	} else if index > 0 {
		p.write(" ")
	}
}

func (p *printer) field(key string, f field) {
	if p.form == declared {
		p.docLine(f.doc)
	}
	p.write(key)
	if f.optional {
		p.write("?")
	}
	p.write(": ")
	p.use(f.typ, inUnion)
	if p.form == documented && f.doc != "" {
		p.write(" /* ", f.doc, " */")
	}
}

func (p *printer) docLine(doc string) {
	if doc != "" {
		p.write("/** ", doc, " */")
		p.newline()
	}
}

func (p *printer) parameters(s signature) {
	p.write("(")
	switch {
	case s.bare:
		if p.form == declared && s.params[0].optional {
			p.write("args?: ")
		} else if p.form == declared {
			p.write("args: ")
		}
		p.spell(s.params[0].typ, inUnion)
	case s.params == nil && p.form == declared:
		p.write("args?: ", emptyObject)
	default:
		for i, param := range s.params {
			p.separate(i, false)
			p.field(param.name, param)
		}
	}
	p.write(")")
}
