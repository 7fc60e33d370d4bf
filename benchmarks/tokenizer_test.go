package benchmarks

import (
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/sourcegraph/conc/iter"
	"github.com/tiktoken-go/tokenizer/codec"
)

var o200k = sync.OnceValue(codec.NewO200kBase)

// countTokens returns the exact o200k_base count of the texts, each encoded on its own.
func countTokens(b testing.TB, texts ...string) int {
	b.Helper()
	var parts []string
	for _, text := range texts {
		parts = append(parts, chunks(text, 32<<10)...)
	}
	counts, err := iter.MapErr(parts, func(part *string) (int, error) { return o200k().Count(*part) })
	if err != nil {
		b.Fatal(err)
	}
	total := 0
	for _, n := range counts {
		total += n
	}
	return total
}

// chunks cuts text into parts of at least size bytes, to be counted in parallel.
// It cuts only between a digit and a comma, which no o200k token spans.
func chunks(text string, size int) []string {
	var parts []string
	for i := size; i < len(text); i++ {
		if text[i] == ',' && '0' <= text[i-1] && text[i-1] <= '9' {
			parts, text, i = append(parts, text[:i]), text[i:], size-1
		}
	}
	return append(parts, text)
}

func TestChunksKeepTheTokenCount(t *testing.T) {
	words := []string{"1", "23", "4567", ",", ",", `"`, ":", " ", "\n", "tvl", "Usd", "'s", "é", "٣", "{", "}", "."}
	random := rand.New(rand.NewPCG(1, 2))
	var text strings.Builder
	for range 5000 {
		text.WriteString(words[random.IntN(len(words))])
	}
	whole, err := o200k().Count(text.String())
	if err != nil {
		t.Fatal(err)
	}
	parts := chunks(text.String(), 1)
	if got := countTokens(t, parts...); got != whole || len(parts) < 50 || strings.Join(parts, "") != text.String() {
		t.Errorf("%d tokens in %d chunks, and %d in the whole", got, len(parts), whole)
	}
}
