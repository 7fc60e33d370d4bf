package validate

import (
	"cmp"
	"slices"

	"github.com/mdcp/mdcp/internal/schema"
)

// checkLogic applies the schemas that concern the same value. A verdict that
// may hold wrongly is never a reason to refuse.
func (w *walker) checkLogic(r *verdict) {
	n, v := r.node, r.value
	if !w.spend(len(n.AllOf) + len(n.AnyOf) + len(n.OneOf)) {
		return
	}
	for _, part := range n.AllOf {
		r.include(w.check(part, v))
	}
	w.checkUnion(r, n.AnyOf, false)
	w.checkUnion(r, n.OneOf, true)
	if n.Not != nil {
		if part := w.check(n.Not, v); part.unsure {
			r.unsure = true
		} else if part.holds() {
			r.fail(&problem{kind: broken, at: v, want: "not match " + excerpt(n.Not.Source)})
		}
	}
	if n.If != nil {
		condition, branch := w.check(n.If, v), n.Else
		if condition.holds() {
			branch = n.Then
		}
		if condition.unsure {
			r.unsure = true
		} else if branch != nil {
			r.include(w.check(branch, v))
		}
	}
}

func (w *walker) checkUnion(r *verdict, branches []*schema.Node, exclusive bool) {
	var valid, repairable, failed []*verdict
	for _, branch := range branches {
		switch part := w.check(branch, r.value); {
		case part.holds():
			valid = append(valid, part)
		case part.faults == 0:
			repairable = append(repairable, part)
		default:
			failed = append(failed, part)
		}
	}
	switch {
	case exclusive && len(valid) > 1 && ambiguous(valid):
		r.fail(&problem{kind: broken, at: r.value, want: "match exactly one of its alternatives, not several"})
	case valid != nil:
		r.unsure = r.unsure || exclusive && len(valid) > 1
		for _, part := range valid {
			r.include(part)
		}
	case repairable != nil:
		r.include(slices.MinFunc(repairable, closer))
	case failed != nil:
		w.explainUnion(r, failed)
	}
}

// ambiguous reports whether two valid branches fit equally well. Many schemas
// say oneOf of open objects that overlap; a value that plainly means one of
// them is left to the upstream.
func ambiguous(valid []*verdict) bool {
	slices.SortStableFunc(valid, closer)
	return valid[0].known == valid[1].known && !valid[0].unsure && !valid[1].unsure
}

// distance is 2 if the value is not even of the branch's type or among its
// values, 1 if it carries another branch's tag, and otherwise 0.
func (r *verdict) distance() int {
	switch {
	case r.first != nil && r.first.kind == mismatch && r.first.at == r.value:
		return 2
	case r.tag != nil:
		return 1
	}
	return 0
}

// closer orders branches by how likely it is that the caller meant them.
func closer(a, b *verdict) int {
	return cmp.Or(cmp.Compare(a.distance(), b.distance()), cmp.Compare(b.known, a.known), cmp.Compare(a.faults, b.faults))
}

// explainUnion reports the closest branch, or what several would accept where
// they fail in the same way.
func (w *walker) explainUnion(r *verdict, failed []*verdict) {
	best := slices.MinFunc(failed, closer)
	complaint := func(part *verdict) *problem {
		if part.distance() == 1 {
			return part.tag
		}
		return part.first
	}
	lead := complaint(best)
	merged, count := problem{kind: lead.kind, at: lead.at}, 0
	for _, part := range failed {
		p := complaint(part)
		alike := part.distance() == best.distance() && p.kind == lead.kind && p.at == lead.at
		if alike && (best.distance() > 0 || p.kind == missing && part.faults == 1 && closer(part, best) == 0) {
			if !w.spend(len(p.types) + len(p.values)/4 + len(p.names)) {
				return
			}
			merged.types = append(merged.types, p.types...)
			merged.values = append(merged.values, p.values...)
			merged.names = append(merged.names, p.names...)
			count++
		}
	}
	if count < 2 {
		r.include(best)
		return
	}
	r.fail(&merged)
	if best.distance() == 1 {
		r.tag = &merged
	}
}
