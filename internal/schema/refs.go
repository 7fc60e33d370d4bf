package schema

import (
	"net/url"
	"strconv"
	"strings"
)

// maxChain is how many schemas in a row cutCycles follows.
const maxChain = 256

// resolve finds a reference's target in the document, or returns nil. Nothing
// is ever fetched.
func (r *reader) resolve(ref *Value) *Value {
	if ref.Kind != String {
		return nil
	}
	id, fragment, _ := strings.Cut(ref.Text, "#")
	if decoded, err := url.PathUnescape(fragment); err == nil {
		fragment = decoded
	}
	if fragment != "" && fragment[0] != '/' {
		return r.anchor("#" + fragment)
	}
	if id != "" {
		return follow(r.anchor(id), fragment)
	}
	// A pointer starts at the nearest schema with an $id. Generators that paste
	// one schema into another often mean the root all the same.
	for base := ref.Parent; base != nil; base = base.Parent {
		if id := base.Get("$id").str(); base == r.root || id != "" && id[0] != '#' {
			if target := follow(base, fragment); target != nil {
				return target
			}
		}
	}
	return nil
}

func follow(v *Value, pointer string) *Value {
	for _, step := range strings.Split(pointer, "/")[1:] {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(v.elements()) {
			v = v.Items[i]
		} else {
			v = v.Get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	return v
}

func (r *reader) anchor(name string) *Value {
	if r.anchors == nil {
		r.anchors = map[string]*Value{}
		r.index(r.root)
	}
	return r.anchors[name]
}

func (r *reader) index(v *Value) {
	for _, item := range v.Items {
		r.index(item)
		switch item.Key {
		case "$id", "id":
			r.anchors[strings.TrimSuffix(item.str(), "#")] = v
		case "$anchor", "$dynamicAnchor":
			r.anchors["#"+item.str()] = v
		}
	}
}

// cutCycles replaces each link that closes a cycle without consuming input,
// as {"$ref": "#"} does, by a schema that accepts everything.
func cutCycles(nodes []*Node) {
	open, done := map[*Node]bool{}, map[*Node]bool{}
	var visit func(n *Node)
	visit = func(n *Node) {
		if done[n] {
			return
		}
		open[n] = true
		for _, slot := range n.inPlace() {
			if open[*slot] || len(open) > maxChain {
				*slot = &Node{Lossy: true}
			} else {
				visit(*slot)
			}
		}
		delete(open, n)
		done[n] = true
	}
	for _, n := range nodes {
		visit(n)
	}
}
