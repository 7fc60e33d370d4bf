package observed

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/mdcp/mdcp/tsgen"
)

func typeOf(results ...string) string {
	var s *shape
	for _, result := range results {
		s = merge(s, infer([]byte(result))).bounded()
	}
	return strings.TrimPrefix(tsgen.Lines([]tsgen.Func{{Name: "s.f", Input: []byte(`{"properties":{},"additionalProperties":false}`), Output: s.schema()}}), "s.f(): ")
}

func members(n int, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = fmt.Sprintf(format, i)
	}
	return "{" + strings.Join(parts, ",") + "}"
}

func TestInference(t *testing.T) {
	const numbers = "{[key: string]: number}"
	rows := `{"rows":[` + strings.Repeat(`{"id":"x","n":1},`, 1<<16) + `{"id":"x","n":1}]}`
	for name, c := range map[string]struct {
		results []string
		want    string
	}{
		"merged over calls":        {[]string{`{"z":1,"a":null}`, `{"a":"x","b":[true],"z":2}`}, "{z: number, a: string | null, b?: boolean[]}"},
		"merged over rows":         {[]string{`[]`, `[{"id":1},{"id":2,"x":"y"}]`}, "{id: number, x?: string}[]"},
		"names with digits stay":   {[]string{`{"token0":1,"change_7d":1,"24h":1,"sqrtPriceX96":1}`}, `{token0: number, change_7d: number, "24h": number, sqrtPriceX96: number}`},
		"a map by address":         {[]string{`{"0xab12":1}`}, numbers},
		"a map by prefixed id":     {[]string{`{"arb:0x82aF":1,"eth":2}`}, numbers},
		"a map by account":         {[]string{`{"0.0.2":1}`, `{}`}, numbers},
		"a map by hash":            {[]string{`{"QmTZ8ejXJxRo7vDBS4uwqBeGoxLSWbhaA7oXa1RvxunLy7":1}`}, numbers},
		"a map by e-mail":          {[]string{`{"ada@example.com":1}`}, numbers},
		"a map by its size":        {[]string{members(500, `"k%d":1`)}, numbers},
		"a map by its like values": {[]string{members(6, `"k%d":{"a":1,"b":2}`)}, "{[key: string]: {a: number, b: number}}"},
		"one odd result":           {[]string{`{"id":1,"name":"a"}`, `{"0xabc":1}`}, "{id?: number, name?: string, [key: string]: number}"},
		"a record with spaces":     {[]string{`{"Market Cap":1,"name":"a"}`}, `{"Market Cap": number, name: string}`},
		"a map by name":            {[]string{`{"OP Mainnet":1,"Base":2}`}, numbers},
		"more than is read":        {[]string{rows}, "{rows: {id: string, n: number}[]}"},
		"a long text":              {[]string{`"` + strings.Repeat("x", maxBytes) + `"`}, "string"},
	} {
		if got := typeOf(c.results...); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAShapeStaysSmall(t *testing.T) {
	var s *shape
	for i := range 200 {
		s = merge(s, infer(fmt.Appendf(nil, `{"f%d":%s}`, i%40, members(30, fmt.Sprintf(`"g%d_%%d":[[1]]`, i%7))))).bounded()
	}
	if n := s.nodes(); n < 2 || n > maxNodes {
		t.Errorf("%d nodes", n)
	}
}

func FuzzInfer(f *testing.F) {
	f.Add(`{"a":[1,{"0x1":null}],"a":2}`, `[[[`)
	f.Fuzz(func(t *testing.T, a, b string) {
		if s := merge(infer([]byte(a)), infer([]byte(b))).bounded(); s.nodes() > maxNodes || !json.Valid(s.schema()) {
			t.Errorf("%d nodes: %s", s.nodes(), s.schema())
		}
	})
}
