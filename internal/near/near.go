// Package near finds the names that a misspelt one was probably meant to be.
package near

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hbollon/go-edlib"
)

// maxBytes bounds the quadratic distance computation. No real name is longer.
const maxBytes = 128

// Fold drops case and separators, so that "get_user" and "getUser" are equal.
func Fold(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// Typo returns the candidate that differs from name only by case, separators
// or a slip of the keyboard: one edit, or two in a long name.
func Typo(name string, candidates []string) (string, bool) {
	folded := Fold(name)
	allowed := 0
	switch n := utf8.RuneCountInString(folded); {
	case n >= 9:
		allowed = 2
	case n >= 3:
		allowed = 1
	}
	best, found := "", false
	for _, candidate := range candidates {
		other := Fold(candidate)
		if len(other) > len(folded)+allowed*utf8.UTFMax {
			continue
		}
		if d := distance(folded, other); d <= allowed {
			best, found, allowed = candidate, true, d-1
		}
	}
	return best, found
}

// Closest returns at most n candidates, the most like name first. It ranks
// and does not judge: the first may be nothing like name.
func Closest(name string, candidates []string, n int) []string {
	folded := Fold(name)
	unlikeness := make(map[string]float64, len(candidates))
	for _, candidate := range candidates {
		other := Fold(candidate)
		score := float64(distance(folded, other)) / float64(max(len(folded), len(other), 1))
		if min(len(folded), len(other)) >= 3 && (strings.Contains(other, folded) || strings.Contains(folded, other)) {
			score /= 3
		}
		unlikeness[candidate] = score
	}
	ranked := slices.Clone(candidates)
	slices.SortStableFunc(ranked, func(a, b string) int { return cmp.Compare(unlikeness[a], unlikeness[b]) })
	return ranked[:min(n, len(ranked))]
}

func distance(a, b string) int {
	switch {
	case a == b:
		return 0
	case len(a) > maxBytes || len(b) > maxBytes:
		return max(len(a), len(b))
	}
	return edlib.OSADamerauLevenshteinDistance(a, b)
}
