package recipe

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/mdcp/mdcp/mounts"
)

func TestLoad(t *testing.T) {
	got := Load(fstest.MapFS{
		"r/b.js": {Data: []byte("// Second\r\n// needs: a, b\r\nreturn 2;\r\n")},
		"r/a.js": {Data: []byte("// First\n// why\nreturn 1;\n")},
		"r/c.md": {Data: []byte("not a recipe")},
	})
	want := []mounts.Recipe{
		{Title: "First", Code: "// why\nreturn 1;"},
		{Title: "Second", Code: "return 2;", Needs: []string{"a", "b"}},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func FuzzParse(f *testing.F) {
	f.Add("// Title\n// needs: a\nreturn 1")
	f.Fuzz(func(t *testing.T, source string) {
		if title := parse(source).Title; strings.Contains(title, "\n") {
			t.Errorf("title %q spans lines", title)
		}
	})
}
