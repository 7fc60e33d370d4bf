package tsgen

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

const (
	// A type gets a name if it has at least minNamed bytes and repeats: at
	// all if the schema names it, else by minSaved bytes. Less is not worth the
	// reader's jump.
	minNamed = 40
	minSaved = 70
	// maxName bounds a generated name.
	maxName = 40
)

// namer chooses the types that get a name.
type namer struct {
	reached []*typ // in order of first use
	taken   map[string]int
}

// nameTypes names the types that need or deserve it, and returns them.
func nameTypes(signatures []signature) []*typ {
	n := namer{taken: map[string]int{}}
	for name := range strings.FieldsSeq(`Array BigInt Boolean Date Error Failure Function JSON Map Mounts
		Number Object Outcome Partial Promise Record RegExp Required Set String Symbol`) {
		n.taken[name] = 1
	}
	for _, s := range signatures {
		for _, param := range s.params {
			if s.bare {
				n.useParts(param.typ)
			} else {
				n.use(param.typ)
			}
		}
		n.use(s.result)
	}
	for i := 0; i < len(n.reached); i++ {
		n.useParts(n.reached[i])
	}
	for _, t := range n.reached {
		n.measure(t)
	}
	return slices.DeleteFunc(n.reached, func(t *typ) bool { return t.name == "" })
}

func (n *namer) use(t *typ) {
	if t == nil {
		return
	}
	if t.uses++; t.uses == 1 {
		n.reached = append(n.reached, t)
	}
}

func (n *namer) useParts(t *typ) {
	for _, f := range t.fields {
		n.use(f.typ)
	}
	n.use(t.rest)
}

// measure decides whether t is named, and returns about how many bytes a use
// of it takes. Parts are decided first, so what is left in place is small or
// is used once.
func (n *namer) measure(t *typ) int {
	if t.size > 0 {
		return t.size
	}
	if t.kind != alias {
		t.size = len(t.text) + 2
		for _, f := range t.fields {
			t.size += len(f.name) + len(f.doc) + n.measure(f.typ) + 2
		}
		if t.rest != nil {
			t.size += n.measure(t.rest)
		}
	}
	wrapsName := t.kind == array && t.rest.name != ""
	repeats := t.defined && t.uses > 1 || t.size*(t.uses-1) >= minSaved
	if t.kind == alias || t.size >= minNamed && repeats && !wrapsName {
		t.name = n.fresh(pascal(t.hint))
		t.size = len(t.name)
	}
	return t.size
}

func (n *namer) fresh(base string) string {
	name := base
	for n.taken[name] > 0 {
		n.taken[base]++
		name = base + strconv.Itoa(n.taken[base])
	}
	n.taken[name] = 1
	return name
}

// pascal makes a type's name of any text.
func pascal(hint string) string {
	var name []rune
	upper := true
	for _, r := range hint[:min(len(hint), maxName)] {
		if r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) {
			upper = true
			continue
		}
		if upper {
			r = unicode.ToUpper(r)
		}
		name, upper = append(name, r), false
	}
	if len(name) == 0 || unicode.IsDigit(name[0]) {
		return "T" + string(name)
	}
	return string(name)
}

// singular names an element after its collection.
func singular(hint string) string {
	hint = hint[:min(len(hint), maxName)]
	if stem, ok := strings.CutSuffix(hint, "ies"); ok {
		return stem + "y"
	}
	if stem, ok := strings.CutSuffix(hint, "s"); ok && !strings.HasSuffix(stem, "s") && !strings.HasSuffix(stem, "u") {
		return stem
	}
	return hint + "Item"
}

func isIdentifier(name string) bool {
	for i, r := range name {
		if r > unicode.MaxASCII || r != '_' && r != '$' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r)) {
			return false
		}
	}
	return name != ""
}

// isReserved reports whether an identifier cannot name a variable.
func isReserved(name string) bool {
	const words = " arguments await break case catch class const continue debugger default delete do else enum eval" +
		" export extends false finally for function if implements import in instanceof interface let new null package" +
		" private protected public return static super switch this throw true try typeof var void while with yield "
	return strings.Contains(words, " "+name+" ")
}
