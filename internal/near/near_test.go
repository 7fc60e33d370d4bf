package near

import (
	"slices"
	"strings"
	"testing"
)

func TestTypo(t *testing.T) {
	candidates := []string{"query", "id", "start_timestamp", "limit", "limits"}
	for name, want := range map[string]string{
		"qeury":                     "query",
		"ID":                        "id",
		"startTimstmp":              "start_timestamp",
		"limits":                    "limits",
		"ip":                        "",
		"offset":                    "",
		strings.Repeat("query", 99): "",
	} {
		if got, ok := Typo(name, candidates); got != want || ok != (want != "") {
			t.Errorf("Typo(%q) = %q, %v; want %q", name, got, ok, want)
		}
	}
}

func TestClosest(t *testing.T) {
	got := Closest("read", []string{"write_file", "head", "read_text_file", "list"}, 2)
	if want := []string{"read_text_file", "head"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
