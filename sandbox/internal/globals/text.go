package globals

import (
	"encoding/base64"
	"encoding/hex"
	"net/url"
	"strings"
	"unicode/utf8"

	"github.com/dop251/goja"
	"golang.org/x/text/encoding/unicode"
)

func (r realm) btoa(call goja.FunctionCall) goja.Value {
	var data []byte
	for _, c := range r.requiredText("btoa", call) {
		if c > 0xff {
			panic(r.invalidCharacter("btoa takes only Latin-1 text: for any text use new TextEncoder().encode(text).toBase64()"))
		}
		data = append(data, byte(c))
	}
	return r.ToValue(base64.StdEncoding.EncodeToString(data))
}

// atob is the forgiving decoding of the web: it skips spaces and needs no padding.
func (r realm) atob(call goja.FunctionCall) goja.Value {
	text := strings.Join(strings.FieldsFunc(r.requiredText("atob", call), func(c rune) bool {
		return strings.ContainsRune(" \t\n\f\r", c)
	}), "")
	if len(text)%4 == 0 {
		text = strings.TrimSuffix(strings.TrimSuffix(text, "="), "=")
	}
	data, err := base64.RawStdEncoding.DecodeString(text)
	if err != nil {
		panic(r.invalidCharacter(`atob: the text is not base64; for base64url use Uint8Array.fromBase64(text, {alphabet: "base64url"})`))
	}
	latin1 := make([]byte, 0, len(data))
	for _, b := range data {
		latin1 = utf8.AppendRune(latin1, rune(b))
	}
	return r.ToValue(string(latin1))
}

func (r realm) requiredText(caller string, call goja.FunctionCall) string {
	if len(call.Arguments) == 0 {
		panic(r.NewTypeError("%s needs a string", caller))
	}
	return call.Argument(0).String()
}

func (r realm) invalidCharacter(message string) *goja.Object {
	object := r.newError("Error", "%s", message)
	check(define(object, "name", r.ToValue("InvalidCharacterError")))
	return object
}

// encodeUTF8 returns a string's bytes as an ArrayBuffer.
func (r realm) encodeUTF8(call goja.FunctionCall) goja.Value {
	return r.ToValue(r.NewArrayBuffer([]byte(call.Argument(0).String())))
}

// decodeUTF8 takes a Uint8Array, and flags for fatal and stream. It returns
// [text, the count of bytes used]: a stream may stop within a character.
func (r realm) decodeUTF8(call goja.FunctionCall) goja.Value {
	data, _ := call.Argument(0).Export().([]byte)
	if call.Argument(2).ToBoolean() {
		for i := max(0, len(data)-utf8.UTFMax+1); i < len(data); i++ {
			if !utf8.FullRune(data[i:]) {
				data = data[:i]
			}
		}
	}
	if call.Argument(1).ToBoolean() && !utf8.Valid(data) {
		panic(r.NewTypeError("the bytes are not valid UTF-8"))
	}
	return r.NewArray(validText(data), len(data))
}

// validText replaces what is not UTF-8 with U+FFFD, as many times as a browser does.
func validText(data []byte) string {
	if !utf8.Valid(data) {
		data, _ = unicode.UTF8.NewDecoder().Bytes(data) // replaces, so never fails
	}
	return string(data)
}

// encodeForm escapes a name or a value. The web differs from Go on * and ~.
func (r realm) encodeForm(call goja.FunctionCall) goja.Value {
	escaped := url.QueryEscape(call.Argument(0).String())
	return r.ToValue(strings.ReplaceAll(strings.ReplaceAll(escaped, "%2A", "*"), "~", "%7E"))
}

func (r realm) decodeForm(call goja.FunctionCall) goja.Value {
	return r.ToValue(unescapeForm(call.Argument(0).String()))
}

// unescapeForm keeps a % that starts no escape, where url.QueryUnescape fails.
func unescapeForm(s string) string {
	s = strings.ReplaceAll(s, "+", " ")
	data := make([]byte, 0, len(s))
	for i := 0; i < len(s); i++ {
		if s[i] == '%' && i+2 < len(s) {
			if longer, err := hex.AppendDecode(data, []byte(s[i+1:i+3])); err == nil {
				data, i = longer, i+2
				continue
			}
		}
		data = append(data, s[i])
	}
	return validText(data)
}
