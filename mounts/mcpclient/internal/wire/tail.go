package wire

import (
	"strings"
	"sync"
	"unicode"
)

const tailBytes = 4 << 10

// A Tail keeps the end of what is written to it. The zero value is ready.
type Tail struct {
	mu  sync.Mutex
	end []byte
	cut bool
}

func (t *Tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.cut = t.cut || len(t.end)+len(p) > tailBytes
	t.end = append(t.end, p[max(0, len(p)-tailBytes):]...)
	t.end = append(t.end[:0], t.end[max(0, len(t.end)-tailBytes):]...)
	return len(p), nil
}

// Lines returns up to n of the last lines that are not blank, fit to print.
func (t *Tail) Lines(n int) []string {
	t.mu.Lock()
	defer t.mu.Unlock()
	text := string(t.end)
	if t.cut {
		// Part of a line may hold part of a secret, which no redactor would know.
		_, text, _ = strings.Cut(text, "\n")
	}
	var lines []string
	for line := range strings.Lines(text) {
		if line = OneLine(line); line != "" {
			lines = append(lines, Clip(line, 300))
		}
	}
	return lines[max(0, len(lines)-n):]
}

// OneLine folds white space and drops what a terminal would act on.
func OneLine(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToValidUTF8(text, "?"), func(r rune) bool {
		return unicode.IsSpace(r) || unicode.IsControl(r)
	}), " ")
}

// Clip shortens text to about limit bytes. It cuts between words where it
// can, so that a secret is either whole, and can be redacted, or absent.
func Clip(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	text = text[:limit]
	if i := strings.LastIndexAny(text, " \n\","); i > 0 {
		text = text[:i]
	}
	return strings.ToValidUTF8(text, "") + "…"
}
