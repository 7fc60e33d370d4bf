package search

import (
	_ "embed"
	"maps"
	"slices"
	"strings"
	"sync"
)

type thesaurus struct {
	meanings map[string][]string // from a stem to the stems that it may also mean
	stems    []string            // the keys of meanings, sorted
}

//go:embed synonyms.txt
var synonymTable string

var builtinThesaurus = sync.OnceValue(func() thesaurus { return parseThesaurus(synonymTable) })

// parseThesaurus reads the format that synonyms.txt describes.
func parseThesaurus(table string) thesaurus {
	t := map[string][]string{}
	for line := range strings.Lines(table) {
		line, _, _ = strings.Cut(line, "#")
		left, right, oneWay := strings.Cut(line, ">")
		group := stems(left)
		meanings := group
		if oneWay {
			meanings = stems(right)
		}
		for _, from := range group {
			for _, to := range meanings {
				if to != from && !slices.Contains(t[from], to) {
					t[from] = append(t[from], to)
				}
			}
		}
	}
	return thesaurus{t, slices.Sorted(maps.Keys(t))}
}

func stems(list string) []string {
	var found []string
	for word := range strings.FieldsSeq(list) {
		found = append(found, stem(strings.ReplaceAll(word, "_", "")))
	}
	return found
}
