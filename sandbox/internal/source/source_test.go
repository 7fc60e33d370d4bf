package source

import (
	"strings"
	"testing"
)

func TestPlainJavaScriptSkipsEsbuild(t *testing.T) {
	script, err := Compile("const xs = [1].filter(x => (x < 2)).map(x => ({x}))\nreturn xs")
	if err != nil || script.lowered != "" {
		t.Errorf("script %+v, error %v", script, err)
	}
}

func FuzzCompile(f *testing.F) {
	for _, seed := range []string{
		"return 1", "```ts\nconst a: number = 1\n```", "export default async function (s) {}", "{a: 1, b}",
		"export { a as default }; function a() {}", "async function () {}", "import type {A} from 'a'",
		"async function* g() {} for await (const x of g());", "}); (function () {", "function main() {} main()",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, code string) {
		script, err := Compile(code)
		if err != nil {
			if text := err.Error(); !strings.HasPrefix(text, "SyntaxError: ") && !strings.HasPrefix(text, "import ") {
				t.Errorf("unexplained error %q", text)
			}
			return
		}
		if script.Program == nil {
			t.Error("neither a program nor an error")
		}
		if strings.Count(script.lowered, "\n") > strings.Count(code+closing, "\n") {
			t.Errorf("lines were added: %q", script.lowered)
		}
		script.Declares("a")
	})
}
