package profiles

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/mdcp/mdcp/internal/near"
)

// An override is a value from a variable or a flag. It is not expanded, and
// errors about it name its source instead of the file.
type override struct{ Source, Text string }

// A reader gives types to the fields of a tree. It keeps the first error, so
// that a run of reads needs one check.
type reader struct {
	expander
	file string
	err  error
}

// A field is a value, and the key that leads to it. Its accessors return zero
// when it is absent or wrong. They never quote a value: it may be a secret.
type field struct {
	r     *reader
	key   string
	value any
}

func (f field) where() string {
	if o, ok := f.value.(override); ok {
		return o.Source
	}
	return f.r.file + ": " + f.key
}

func (f field) failf(format string, args ...any) {
	if f.r.err == nil {
		f.r.err = fmt.Errorf("%s: %s", f.where(), fmt.Sprintf(format, args...))
	}
}

func (f field) set() bool { return !absent(f.value) }

func (f field) get(name string) field {
	t, _ := f.value.(table)
	key := name
	if !isVariableName(strings.ReplaceAll(name, "-", "_")) {
		key = strconv.Quote(name)
	}
	if f.key != "" {
		key = f.key + "." + key
	}
	return field{f.r, key, t[name]}
}

// keys returns the sorted keys of a map.
func (f field) keys() []string {
	t, ok := f.value.(table)
	if !ok && f.set() {
		f.failf("should be a map of names to values")
	}
	return slices.Sorted(maps.Keys(t))
}

// only refuses a map with any key but the valid ones.
func (f field) only(valid ...string) {
	for _, key := range f.keys() {
		if !slices.Contains(valid, key) {
			f.get(key).failf("unknown key; %s", suggest(key, valid))
		}
	}
}

// suggest names the valid word that a wrong one was meant to be, or else the
// nearest among them all.
func suggest(wrong string, valid []string) string {
	if meant, ok := near.Typo(wrong, valid); ok {
		return fmt.Sprintf("did you mean %q?", meant)
	}
	if len(valid) == 0 {
		return "none is defined"
	}
	return "the choices, nearest first, are " + strings.Join(near.Closest(wrong, valid, 20), ", ")
}

func (f field) items() []field {
	list, ok := f.value.([]any)
	if !ok && f.set() {
		f.failf(`should be a list, such as ["a", "b"]`)
	}
	items := make([]field, len(list))
	for i, value := range list {
		if spelling, ok := value.(null); ok && spelling != "" {
			value = string(spelling)
		}
		items[i] = field{f.r, fmt.Sprintf("%s[%d]", f.key, i), value}
	}
	return items
}

// texts returns nil for an absent list, and an empty slice for an empty one.
func (f field) texts() []string {
	if !f.set() {
		return nil
	}
	texts := []string{}
	for _, item := range f.items() {
		if !item.set() {
			item.failf(`is empty; remove it, or write "" for empty text`)
		}
		texts = append(texts, item.text())
	}
	return texts
}

// textMap leaves out the entries that are null.
func (f field) textMap() map[string]string {
	texts := map[string]string{}
	for _, key := range f.keys() {
		if entry := f.get(key); entry.set() {
			texts[key] = entry.text()
		} else if entry.value == null("") {
			texts[key] = ""
		}
	}
	return texts
}

func (f field) text() string {
	switch v := f.value.(type) {
	case override:
		return v.Text
	case string:
		text, err := f.r.expand(v, 0)
		if err != nil {
			f.failf("%v", err)
		}
		if strings.ContainsRune(text, 0) {
			f.failf("holds a NUL character; remove it")
		}
		return text
	case table:
		f.failf(`should be text, not a map; put a value that holds ": " or braces in quotes`)
	case []any:
		f.failf("should be text, not a list")
	}
	return ""
}

// prose returns text in which ${…} is no reference.
func (f field) prose() string {
	if text, ok := f.value.(string); ok {
		return strings.TrimSpace(text)
	}
	return f.text()
}

// word returns trimmed text, or "" if a variable in it has no value.
func (f field) word() string {
	earlier := f.r.missing
	f.r.missing = nil
	text := strings.TrimSpace(f.text())
	if len(f.r.missing) > 0 {
		text = ""
	}
	lacking := f.r.missing
	f.r.missing = earlier
	for _, remedy := range lacking {
		f.r.lacks(remedy)
	}
	return text
}

// scalar converts a field's text, and says what it should be if that fails.
func scalar[T any](f field, want string, convert func(string) (T, bool)) T {
	var value T
	switch f.value.(type) {
	case table, []any:
		f.failf("should be %s", want)
		return value
	}
	if text := f.word(); text != "" {
		var ok bool
		if value, ok = convert(text); !ok {
			f.failf("should be %s", want)
		}
	}
	return value
}

func (f field) choice(valid ...string) string {
	last := len(valid) - 1
	want := valid[last]
	if last > 0 {
		want = strings.Join(valid[:last], ", ") + " or " + want
	}
	return scalar(f, want, func(text string) (string, bool) {
		text = strings.ToLower(text)
		return text, slices.Contains(valid, text)
	})
}

func (f field) boolean() bool {
	return scalar(f, "true or false", func(text string) (value, ok bool) {
		switch strings.ToLower(text) {
		case "true", "yes", "on", "1":
			return true, true
		case "false", "no", "off", "0":
			return false, true
		}
		return false, false
	})
}

func (f field) count() int {
	return scalar(f, "a whole number from 1 to 1000000000", func(text string) (int, bool) {
		n, err := strconv.ParseFloat(text, 64)
		return int(n), err == nil && n >= 1 && n <= 1e9 && n == math.Trunc(n)
	})
}

func (f field) duration() time.Duration {
	return scalar(f, "a duration above zero with a unit, such as 30s, 500ms or 2m", func(text string) (time.Duration, bool) {
		d, err := time.ParseDuration(strings.ToLower(strings.Join(strings.Fields(text), "")))
		return d, err == nil && d > 0
	})
}

// size reads a number of bytes. The lower bound catches a forgotten unit.
func (f field) size(least, most uint64, example string) int64 {
	want := fmt.Sprintf("a size from %s to %s, such as %s", humanize.IBytes(least), humanize.IBytes(most), example)
	return scalar(f, want, func(text string) (int64, bool) {
		n, err := humanize.ParseBytes(strings.ReplaceAll(text, "_", ""))
		// The parser drops commas, and would read 1,5MiB as fifteen.
		return int64(min(n, math.MaxInt64)), err == nil && least <= n && n <= most && !strings.Contains(text, ",")
	})
}

// first returns the first of the named keys that is set.
func (f field) first(names ...string) field {
	var found string
	for _, name := range names {
		if found == "" && f.get(name).set() {
			found = name
		}
	}
	return f.get(cmp.Or(found, names[0]))
}
