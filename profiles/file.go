package profiles

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

const (
	maxFileBytes = 32 << 20 // Claude Code keeps history in its file, which grows to megabytes
	maxDepth     = 128
	noBreakSpace = '\u00A0'
)

var errTooDeep = fmt.Errorf("nested more than %d levels deep", maxDepth)

// A table is a parsed map, whatever its format. Its values are tables, []any,
// [null] and strings: a scalar keeps the spelling that it was typed with, so
// that 007 and 1.10 reach a child process unchanged, and gets a type only from
// the key that it belongs to.
type table = map[string]any

// null is a missing value, as it was spelt. In a list of arguments, ~ is text.
type null string

func absent(v any) bool {
	_, isNull := v.(null)
	return v == nil || isNull
}

// readFile parses a config file. Its errors never quote the file's values.
func readFile(path string) (table, error) {
	text, err := readText(path)
	if err != nil {
		return nil, err
	}
	return parse(text, filepath.Ext(path))
}

func readText(path string) ([]byte, error) {
	f, err := os.Open(path) //nolint:gosec // The operator names the file.
	if err != nil {
		return nil, withoutPath(err)
	}
	defer func() { _ = f.Close() }()
	data, err := io.ReadAll(io.LimitReader(f, maxFileBytes+1))
	if err != nil {
		return nil, withoutPath(err)
	}
	if len(data) > maxFileBytes {
		return nil, fmt.Errorf("larger than %d MiB; is this the right file?", maxFileBytes>>20)
	}
	return toUTF8(data)
}

func withoutPath(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// toUTF8 undoes what editors and shells do to text: UTF-16, a byte-order mark,
// and other systems' line ends.
func toUTF8(data []byte) ([]byte, error) {
	var err error
	if len(data) >= 2 {
		switch {
		case data[0] == 0xFF && data[1] == 0xFE, data[0] != 0 && data[1] == 0:
			data, err = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Bytes(data)
		case data[0] == 0xFE && data[1] == 0xFF, data[0] == 0 && data[1] != 0:
			data, err = unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Bytes(data)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("save the file as UTF-8: %w", err)
	}
	data = bytes.TrimLeft(data, "\uFEFF")
	data = bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))
	data = bytes.ReplaceAll(data, []byte("\r"), []byte("\n"))
	n := 0
	for line := range bytes.Lines(data) {
		if n++; !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			return nil, fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", n)
		}
	}
	return data, nil
}

var (
	jsonStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\A\s*(\{|//|/\*)`) })
	tomlStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\A(\s|#.*\n)*(\[|[\w."'-]+[ \t]*=)`) })
)

// parse chooses a format by the extension or, failing that, by the first line.
func parse(text []byte, ext string) (table, error) {
	root, err := parserFor(text, strings.ToLower(ext))(text)
	if err != nil {
		return nil, explainPaste(err, text)
	}
	if absent(root) {
		return table{}, nil
	}
	t, ok := root.(table)
	if !ok {
		return nil, errors.New("the top level should be a map with keys such as mounts or mcpServers")
	}
	return t, nil
}

// explainPaste adds to a syntax error what copying from a web page or a chat
// leaves behind, which parsers report as something else.
func explainPaste(err error, text []byte) error {
	if bytes.HasPrefix(bytes.TrimSpace(text), []byte("```")) {
		return errors.New("starts with a Markdown fence; remove the ``` lines")
	}
	if at := bytes.IndexRune(text, noBreakSpace); at >= 0 {
		return fmt.Errorf("%w; line %d holds a no-break space, which should be a plain one", err, lineAt(text, at))
	}
	return err
}

func parserFor(text []byte, ext string) func([]byte) (any, error) {
	switch ext {
	case ".json", ".jsonc":
		return parseJSON
	case ".toml":
		return parseTOML
	case ".yaml", ".yml":
		// JSON is often pasted into a YAML file, where its comments would be misread.
		if jsonStart().Match(text) {
			if _, err := parseJSON(text); err == nil {
				return parseJSON
			}
		}
		return parseYAML
	}
	switch {
	case jsonStart().Match(text):
		return parseJSON
	case tomlStart().Match(text):
		return parseTOML
	}
	return parseYAML
}

func lineAt(text []byte, offset int) int {
	return 1 + bytes.Count(text[:min(offset, len(text))], []byte("\n"))
}

func duplicateKey(line int, key string) error {
	return fmt.Errorf("line %d: duplicate key %q; keep one", line, key)
}
