package defillama

import (
	"slices"
	"strings"
	"unicode"

	"github.com/mdcp/mdcp/internal/near"
)

const (
	maxCandidates = 5
	// minTypo is the shortest query that may be read as a slip of the keyboard.
	minTypo = 5
	// maxShortWord is the longest last word in which every letter counts.
	maxShortWord = 5
)

// names is a list to search.
type names struct {
	entries []entry
	// partial marks a list with gaps, in which a near match proves nothing.
	partial bool
}

// An entry is a chain, protocol or stablecoin, cut down to what names it.
type entry struct {
	key    string // a slug or an id
	name   string
	parent string // a protocol's parent's slug, if it is sure
	family string // the stem of that parent's id
	// exact holds the folded name and then the key; aliases holds folded
	// symbols, chain ids and other names.
	exact, aliases []string
	stem           string
	// derived marks a key that was made from the name.
	derived bool
}

func newEntry(key, name, symbol string) entry {
	e := entry{key: key, name: name, exact: []string{fold(name), fold(key)}, stem: stem(name, true)}
	if folded := fold(symbol); folded != "" {
		e.aliases = []string{folded}
	}
	return e
}

// value is how an argument from list l names the entry.
func (e *entry) value(l list) string {
	if l == chainNames {
		return e.name
	}
	return e.key
}

// fold drops case and separators but keeps "+", which tells USD+ from USD.
func fold(name string) string { return near.Fold(strings.ReplaceAll(name, "+", "plus")) }

// stem folds a name without a last word that says nothing, such as "Finance".
func stem(name string, dropVersion bool) string {
	words := strings.Fields(strings.ToLower(strings.ReplaceAll(name, "-", " ")))
	if n := len(words) - 1; n > 0 {
		generic := slices.Contains([]string{"finance", "protocol", "network", "chain", "mainnet", "dex"}, words[n])
		if generic || dropVersion && words[n][0] == 'v' && isDigits(words[n][1:]) {
			words = words[:n]
		}
	}
	return fold(strings.Join(words, ""))
}

// A match is the entry that a query names, if any.
type match struct {
	entry *entry
	near  bool
}

// find returns the one entry that query names, or else the candidates. The
// first test that any entry passes decides: a tie never falls to a weaker one.
func (n *names) find(query string) (match, []*entry) {
	query = strings.TrimSpace(query)
	folded, stemmed := fold(query), stem(query, false)
	if folded == "" {
		return match{}, nil
	}
	if found := n.where(func(e *entry) bool { return e.key == query }); len(found) == 1 {
		return match{entry: found[0]}, nil
	}
	// Folding drops signs and points, which would make chain 1 of "-1".
	if isDigits(folded) && folded != query {
		return match{}, nil
	}
	if found := n.where(func(e *entry) bool { return slices.Contains(e.exact, folded) }); found != nil {
		return n.decide(found, false)
	}
	if found := n.where(func(e *entry) bool { return slices.Contains(e.aliases, folded) }); found != nil {
		return n.decide(found, false)
	}
	found := n.where(func(e *entry) bool { return e.stem == stemmed || e.family != "" && e.family == stemmed })
	if len(found) == 1 && found[0].family != "" && found[0].family == stemmed {
		// The query names a parent, for which one child cannot stand.
		parent := found[0].parent
		if parent == "" {
			return match{}, found
		}
		found = n.where(func(e *entry) bool { return e.key == parent })
	}
	if found == nil {
		found = n.where(func(e *entry) bool { return e.misspeltAs(folded) && e.keepsTickers(query) })
	}
	if found != nil && !n.partial {
		return n.decide(found, true)
	}
	return match{}, n.closest(folded)
}

func (n *names) where(test func(*entry) bool) []*entry {
	var found []*entry
	for i := range n.entries {
		if test(&n.entries[i]) {
			found = append(found, &n.entries[i])
		}
	}
	return found
}

// decide accepts one entry, or the parent of several that are all one family.
func (n *names) decide(found []*entry, isNear bool) (match, []*entry) {
	if len(found) == 1 {
		return match{found[0], isNear}, nil
	}
	parent := found[0].parent
	if parent != "" && !slices.ContainsFunc(found, func(e *entry) bool { return e.parent != parent && e.key != parent }) {
		return match{n.where(func(e *entry) bool { return e.key == parent })[0], isNear}, nil
	}
	return match{}, found[:min(len(found), maxCandidates)]
}

// misspeltAs reports whether folded is a slip for the entry's name. Another
// first letter, another number or a letter off a ticker names something else:
// scrvUSD is not crvUSD, nor V4 V3.
func (e *entry) misspeltAs(folded string) bool {
	name := e.exact[0]
	if len(folded) < minTypo || name == "" || name[0] != folded[0] || digitsOf(name) != digitsOf(folded) {
		return false
	}
	if isDigits(e.key) && slices.Contains(e.aliases, name) {
		return false
	}
	_, ok := near.Typo(folded, e.exact[:1])
	return ok
}

// keepsTickers reports whether query has the name's ticker and short last word
// letter for letter: Ethena USDtb is not Ethena USDe.
func (e *entry) keepsTickers(query string) bool {
	ours, theirs := foldWords(e.name), foldWords(query)
	if len(ours) == 0 || len(theirs) == 0 {
		return false
	}
	last, other := ours[len(ours)-1], theirs[len(theirs)-1]
	short := len(ours) > 1 && len(last) <= maxShortWord || len(theirs) > 1 && len(other) <= maxShortWord
	if short && last != other {
		return false
	}
	return len(ours) == 1 || !slices.ContainsFunc(ours, func(word string) bool {
		return slices.Contains(e.aliases, word) && !slices.Contains(theirs, word)
	})
}

func foldWords(name string) []string {
	words := strings.Fields(strings.ReplaceAll(name, "-", " "))
	for i, word := range words {
		words[i] = fold(word)
	}
	return words
}

func digitsOf(s string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsDigit(r) {
			return r
		}
		return -1
	}, s)
}

func (n *names) closest(folded string) []*entry {
	byName := make(map[string]*entry, len(n.entries))
	var all []string
	for i := range n.entries {
		e := &n.entries[i]
		for _, name := range slices.Concat(e.exact[:1], e.aliases) {
			if byName[name] == nil {
				byName[name], all = e, append(all, name)
			}
		}
	}
	var found []*entry
	for _, name := range near.Closest(folded, all, maxCandidates) {
		if !slices.Contains(found, byName[name]) {
			found = append(found, byName[name])
		}
	}
	return found
}
