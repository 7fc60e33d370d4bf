package reply

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
)

func decode(t *testing.T, rendered Rendered) Reply {
	t.Helper()
	var r Reply
	if err := json.Unmarshal([]byte(rendered.Text), &r); err != nil {
		t.Fatalf("%v in %s", err, rendered.Text)
	}
	return r
}

func TestCutKeepsTheShapeAndTheSmallFields(t *testing.T) {
	rows := strings.Repeat(`{"id":9007199254740993},`, 19999) + `{"id":1}`
	r := decode(t, Reply{Status: OK, Result: []byte(`{"rows":[` + rows + `],"total":20000}`)}.Render(2048))
	if !strings.HasPrefix(string(r.Result), `{"rows":[{"id":9007199254740993},`) || !strings.HasSuffix(string(r.Result), `993}],"total":20000}`) {
		t.Errorf("result: %s", r.Result)
	}
	want := fmt.Sprintf("result.rows: first %d of 20000 items", strings.Count(string(r.Result), "id"))
	if !strings.HasPrefix(r.Truncated, want) || len(r.Result) < 1400 {
		t.Errorf("truncated %q for %d bytes, want %q", r.Truncated, len(r.Result), want)
	}
}

func TestEachPartOfATupleKeepsAShare(t *testing.T) {
	big := string(rawjson.Quote(strings.Repeat("x", 9000)))
	r := decode(t, Reply{Status: OK, Result: []byte(`[` + big + `,` + big + `,7]`)}.Render(4096))
	var parts []any
	if err := json.Unmarshal(r.Result, &parts); err != nil || len(parts) != 3 || parts[2] != 7.0 {
		t.Errorf("result: %s", r.Result)
	}
}

func TestLogsKeepTheirFirstAndLastLines(t *testing.T) {
	var logs []string
	for i := range 1000 {
		logs = append(logs, fmt.Sprint("line ", i))
	}
	r := decode(t, Reply{Status: Error, Error: "boom", Logs: logs, DroppedLogs: 5}.Render(2048))
	want := fmt.Sprintf("logs: cut %d lines", 1005-(len(r.Logs)-1))
	if r.Logs[0] != "line 0" || r.Logs[len(r.Logs)-1] != "line 999" || r.Error != "boom" || !strings.HasPrefix(r.Truncated, want) {
		t.Errorf("got %+v, want %q", r, want)
	}
}

func TestMediaLeavesTheText(t *testing.T) {
	png := mounts.Media{Type: "image", MIMEType: "image/png", Data: "iVBORw0KGgo="}
	value := string(WithMedia([]byte(`"a chart"`), []mounts.Media{png}))
	notMedia := `{"type":"image","mimeType":"image/png","data":"not base64"}`
	rendered := Reply{Status: OK, Result: []byte(`[` + value + `,` + value + `,` + notMedia + `]`)}.Render(2048)
	lifted := `{"text":"a chart","media":[{"type":"image","mimeType":"image/png","data":"(attachment 1)"}]}`
	if got := string(decode(t, rendered).Result); got != `[`+lifted+`,`+lifted+`,`+notMedia+`]` {
		t.Errorf("result: %s", got)
	}
	if len(rendered.Media) != 1 || rendered.Media[0] != png {
		t.Errorf("media: %v", rendered.Media)
	}
}

func randomText(rng *rand.Rand) string {
	return strings.Repeat([]string{"a", "é", "\"", "\x01", "\u2028", "😀"}[rng.IntN(6)], rng.IntN(1<<rng.IntN(12)))
}

func randomValue(rng *rand.Rand, depth int) any {
	n := rng.IntN(1 << rng.IntN(2*depth+1))
	switch kind := rng.IntN(4); {
	case kind == 0 && depth > 0:
		list := make([]any, n)
		for i := range list {
			list[i] = randomValue(rng, depth-1)
		}
		return list
	case kind == 1 && depth > 0:
		object := map[string]any{}
		for range n {
			object[randomText(rng)] = randomValue(rng, depth-1)
		}
		return object
	case kind == 2:
		return json.Number("1" + strings.Repeat("0", rng.IntN(90)))
	}
	return randomText(rng)
}

func sameJSON(a, b []byte) bool {
	var x, y any
	return json.Unmarshal(a, &x) == nil && json.Unmarshal(b, &y) == nil && reflect.DeepEqual(x, y)
}

func TestAnyReplyFitsItsLimit(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	for i := range 600 {
		whole := Reply{Status: OK, Result: rawjson.Marshal(randomValue(rng, 3))}
		if i%2 == 0 {
			whole.Error = randomText(rng)
			for range rng.IntN(20) {
				whole.Logs, whole.Hints = append(whole.Logs, randomText(rng)), append(whole.Hints, randomText(rng))
				whole.Failures = append(whole.Failures, Failure{Tool: "s.t", Code: "upstream", Error: randomText(rng)})
			}
		}
		limit := MinLimit + rng.IntN(4000)
		rendered := whole.Render(limit)
		r := decode(t, rendered)
		if len(rendered.Text) > limit || (!sameJSON(r.Result, whole.Result) && !strings.HasPrefix(r.Truncated, "result")) {
			t.Fatalf("case %d: %d bytes under a limit of %d: %s", i, len(rendered.Text), limit, rendered.Text)
		}
	}
}

func FuzzRender(f *testing.F) {
	f.Add(`{"a":[{"type":"image","mimeType":"image/png","data":"AA=="}],"b":"` + strings.Repeat("x", 2000) + `"}`)
	f.Fuzz(func(t *testing.T, result string) {
		compact, err := rawjson.Compact([]byte(result))
		if err != nil || !json.Valid(compact) {
			return
		}
		if out := (Reply{Status: OK, Result: compact}).Render(MinLimit).Text; len(out) > MinLimit || !json.Valid([]byte(out)) {
			t.Errorf("%d bytes: %s", len(out), out)
		}
	})
}
