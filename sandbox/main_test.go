package sandbox

import (
	"context"
	"encoding/json"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"
)

func TestMain(m *testing.M) {
	WorkerMain()
	goleak.VerifyTestMain(m)
}

func newPool(t testing.TB, limits Limits) *Pool {
	t.Helper()
	pool := NewPool(limits)
	t.Cleanup(func() {
		pool.Close()
		if len(pool.live) > 0 {
			t.Errorf("%d workers outlived Close", len(pool.live))
		}
	})
	return pool
}

// testHost answers by the last part of a tool's name, and records every call.
type testHost struct {
	mu     sync.Mutex
	calls  []string
	onCall func(ctx context.Context, call Call, answer func(Answer)) // answers the tool "custom"
}

func (h *testHost) Call(ctx context.Context, call Call, answer func(Answer)) {
	var args []string
	for _, arg := range call.Args {
		args = append(args, string(arg))
	}
	h.mu.Lock()
	h.calls = append(h.calls, call.Tool+"("+strings.Join(args, ",")+")")
	h.mu.Unlock()
	switch call.Tool[strings.LastIndex(call.Tool, ".")+1:] {
	case "echo":
		answer(Answer{Value: call.Args[0]})
	case "raw":
		var text string
		if err := json.Unmarshal(call.Args[0], &text); err != nil {
			answer(Answer{Throw: err.Error()})
			return
		}
		answer(Answer{Value: json.RawMessage(text)})
	case "bad":
		answer(Answer{Throw: "invalid arguments"})
	case "slow":
		time.AfterFunc(20*time.Millisecond, func() { answer(Answer{Value: json.RawMessage(`"slow"`)}) })
	case "never":
	case "custom":
		h.onCall(ctx, call, answer)
	default:
		answer(Answer{Value: json.RawMessage(`"hi"`)})
	}
}

func (*testHost) Names(_ context.Context, mount string) []string {
	if mount == "odd" {
		return []string{"then", "toString"}
	}
	return []string{"hi", "read", "price.now", "price.then"}
}

func program(code string) Program { return Program{Code: code, Mounts: []string{"s", "state", "odd"}} }

func wantResult(t testing.TB, got Outcome, want string) {
	t.Helper()
	if got.Error != "" || string(got.Result) != want {
		t.Errorf("result %s, error %q; want %s", got.Result, got.Error, want)
	}
}

func wantError(t testing.TB, got Outcome, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(got.Error, part) {
			t.Errorf("error %q (result %.80s) lacks %q", got.Error, got.Result, part)
		}
	}
}
