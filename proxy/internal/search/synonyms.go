package search

import (
	_ "embed"
	"slices"
	"strings"
	"sync"
)

// A thesaurus maps a stem to the stems that it may also mean.
type thesaurus map[string][]string

//go:embed synonyms.txt
var synonymTable string

var builtinThesaurus = sync.OnceValue(func() thesaurus { return parseThesaurus(synonymTable) })

// parseThesaurus reads the format that synonyms.txt describes.
func parseThesaurus(table string) thesaurus {
	t := thesaurus{}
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
	return t
}

func stems(list string) []string {
	var found []string
	for word := range strings.FieldsSeq(list) {
		found = append(found, stem(strings.ReplaceAll(word, "_", "")))
	}
	return found
}
