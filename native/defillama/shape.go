package defillama

import (
	"encoding/json"
	"fmt"
	"strings"
)

// shapeSchema turns the table's notation for a type into JSON Schema.
//
//	str num int bool null any   scalars, and a value of any type
//	[T]                         an array
//	(T U)                       a tuple
//	<T>                         an object with any keys
//	{a:T b?:U}                  an open object, in which b may be absent
//	T|U                         either: num|null
//
// White space and commas only separate.
func shapeSchema(notation string) (json.RawMessage, error) {
	p := shapeParser{rest: notation, out: make([]byte, 0, 4*len(notation))}
	p.union()
	if p.skip(); p.rest != "" {
		p.fail("the end")
	}
	return p.out, p.err
}

type shapeParser struct {
	rest string
	out  []byte
	err  error
}

func (p *shapeParser) union() {
	start := len(p.out)
	p.single()
	if !p.take('|') {
		return
	}
	first := string(p.out[start:])
	p.out = p.out[:start]
	p.write(`{"anyOf":[`, first)
	for more := true; more; more = p.take('|') {
		p.write(",")
		p.single()
	}
	p.write("]}")
}

func (p *shapeParser) single() {
	switch {
	case p.take('['):
		p.wrap(`{"type":"array","items":`, ']')
	case p.take('<'):
		p.wrap(`{"type":"object","additionalProperties":`, '>')
	case p.take('('):
		p.tuple()
	case p.take('{'):
		p.object()
	default:
		p.scalar()
	}
}

func (p *shapeParser) scalar() {
	switch p.word() {
	case "str":
		p.write(`{"type":"string"}`)
	case "num":
		p.write(`{"type":"number"}`)
	case "int":
		p.write(`{"type":"integer"}`)
	case "bool":
		p.write(`{"type":"boolean"}`)
	case "null":
		p.write(`{"type":"null"}`)
	case "any":
		p.write(`{}`)
	default:
		p.fail("a type")
	}
}

func (p *shapeParser) wrap(head string, end byte) {
	p.write(head)
	p.union()
	p.expect(end)
	p.write("}")
}

func (p *shapeParser) tuple() {
	p.write(`{"type":"array","prefixItems":[`)
	n := 0
	for comma := ""; p.err == nil && !p.take(')'); comma = "," {
		p.write(comma)
		p.union()
		n++
	}
	p.out = fmt.Appendf(p.out, `],"minItems":%d,"items":false}`, n)
}

func (p *shapeParser) object() {
	var required []string
	p.write(`{"type":"object","properties":{`)
	for comma := ""; p.err == nil && !p.take('}'); comma = "," {
		name := p.word()
		if name == "" {
			p.fail("a field")
		}
		if !p.take('?') {
			required = append(required, name)
		}
		p.expect(':')
		p.write(comma, `"`, name, `":`)
		p.union()
	}
	p.write("}")
	if required != nil {
		p.write(`,"required":["`, strings.Join(required, `","`), `"]`)
	}
	p.write("}")
}

// word reads a name, which never holds a character that JSON would escape.
func (p *shapeParser) word() string {
	p.skip()
	n := 0
	for n < len(p.rest) && isWordByte(p.rest[n]) {
		n++
	}
	word := p.rest[:n]
	p.rest = p.rest[n:]
	return word
}

func isWordByte(c byte) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '.'
}

func (p *shapeParser) skip() {
	for p.rest != "" && (p.rest[0] <= ' ' || p.rest[0] == ',') {
		p.rest = p.rest[1:]
	}
}

func (p *shapeParser) take(c byte) bool {
	if p.skip(); p.rest == "" || p.rest[0] != c {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

func (p *shapeParser) expect(c byte) {
	if !p.take(c) {
		p.fail(string(rune(c)))
	}
}

func (p *shapeParser) fail(want string) {
	if p.err == nil {
		p.err = fmt.Errorf("want %s before %q", want, p.rest)
	}
	p.rest = ""
}

func (p *shapeParser) write(parts ...string) {
	for _, part := range parts {
		p.out = append(p.out, part...)
	}
}
