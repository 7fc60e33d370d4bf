package redact

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestEverySpellingIsMasked(t *testing.T) {
	key := strings.Repeat("aB", 32)
	r := New([]string{"s3cret/key+x=", "0x" + key, "12345678901"})
	for in, want := range map[string]string{
		`{"url":"https://h/s3cret\/key\u002Bx\u003d/q"}`: `{"url":"https://h/[mdcp:redacted]/q"}`,
		`["?k=s3cret%2Fkey%2Bx%3D"]`:                     `["?k=[mdcp:redacted]"]`,
		`{"s3cret/key+x=": 1}`:                           `{"[mdcp:redacted]": 1}`,
		`"Basic czNjcmV0L2tleSt4PQ=="`:                   `"Basic [mdcp:redacted]=="`,
		`"key ` + strings.ToUpper(key) + `"`:             `"key [mdcp:redacted]"`,
		`{"pin": 12345678901, "n": 9007199254740993}`:    `{"pin": "[mdcp:redacted]", "n": 9007199254740993}`,
		`"GET /s3cret/ke… failed"`:                       `"GET /[mdcp:redacted]… failed"`,
		`{"s3cret": "\u0041 is no secret"}`:              `{"s3cret": "\u0041 is no secret"}`,
	} {
		if got := r.JSON([]byte(in)); string(got) != want {
			t.Errorf("JSON(%s) = %s, want %s", in, got, want)
		}
	}
}

func FuzzJSONStaysValid(f *testing.F) {
	f.Add(`{"a":["x1234", 1234]}`, "1234")
	f.Add(`["a","b"]`, `","`)
	f.Fuzz(func(t *testing.T, data, secret string) {
		if got := New([]string{secret}).JSON([]byte(data)); json.Valid([]byte(data)) && !json.Valid(got) {
			t.Errorf("%s became %s", data, got)
		}
	})
}
