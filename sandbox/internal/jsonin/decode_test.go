package jsonin

import (
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/dop251/goja"
)

func TestIntegersKeepTheirDigits(t *testing.T) {
	for text, big := range map[string]bool{
		"9007199254740992": false, "9007199254740993": true, "-9007199254740993": true,
		"1000000000000000000": false, "1000000000000000000000": true, "1152921504606846976": true,
	} {
		value, err := Decode(goja.New(), []byte(text))
		if err != nil || goja.IsBigInt(value) != big || value.String() != text {
			t.Errorf("%s: got %T %v, %v", text, value, value, err)
		}
	}
}

// FuzzDecode checks what is accepted against encoding/json, and values against JSON.parse.
func FuzzDecode(f *testing.F) {
	for _, seed := range []string{
		`{"z":0,"a":[1,-0,1.5e3,true,null],"2":{},"z":"é\n\u00e9"}`, `{"__proto__":1}`, `"\ud800"`, `[1,]`, `{"a":1,}`, `01`, `-`, `1e999`, "1\x00", `"\`, `"\u+123"`, "\"\xff\"",
	} {
		f.Add([]byte(seed))
	}
	rt := goja.New()
	function, err := rt.RunString(`(value, text) => { try { var want = JSON.parse(text) } catch { return true }; return JSON.stringify(value) === JSON.stringify(want) }`)
	if err != nil {
		f.Fatal(err)
	}
	same, _ := goja.AssertFunction(function)
	differs := regexp.MustCompile(`\d{16}|(?i)\\ud|\x{fffd}`) // BigInts, and what goja's JSON.parse replaces
	f.Fuzz(func(t *testing.T, data []byte) {
		value, err := Decode(rt, data)
		if !errors.Is(err, ErrTooDeep) && (err == nil) != json.Valid(data) {
			t.Fatalf("error %v, but valid is %v", err, json.Valid(data))
		}
		if err != nil || differs.Match(data) {
			return
		}
		if equal, err := same(nil, value, rt.ToValue(string(data))); err != nil || !equal.ToBoolean() {
			t.Errorf("differs from JSON.parse (%v)", err)
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	rows := make([]string, 20_000)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"id":%d,"chain":"Ethereum","pool":"0x%040x","tvl":%d.25,"apy":null,"tokens":["USDC","WETH"],"stable":false}`, i, i, i*977)
	}
	data := []byte("[" + strings.Join(rows, ",") + "]")
	b.SetBytes(int64(len(data)))
	b.ReportAllocs()
	for b.Loop() {
		if _, err := Decode(goja.New(), data); err != nil {
			b.Fatal(err)
		}
	}
}
