package proxy_test

import (
	"context"
	"encoding/json"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/proxy"
)

func TestMain(m *testing.M) {
	proxy.WorkerMain()
	goleak.VerifyTestMain(m)
}

// upstream is a mount whose tools misbehave in known ways. It records its calls.
type upstream struct {
	mu    sync.Mutex
	calls []string
}

func (u *upstream) called() []string {
	u.mu.Lock()
	defer u.mu.Unlock()
	return append([]string(nil), u.calls...)
}

func (u *upstream) spec() mounts.Spec {
	catalog := &mounts.Catalog{Guide: "Prefer find.", Tools: []mounts.Tool{
		{
			Name: "find", Description: "Find rows by a query.", Effect: mounts.View,
			Input:  json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"},"since":{"type":"string"},"page":{"type":"integer","default":1}},"required":["query","page"]}`),
			Output: json.RawMessage(`{"type":"object","properties":{"query":{"type":"string"}}}`),
		},
		{Name: "put"}, {Name: "send_transaction"},
	}}
	for _, name := range []string{"echo", "hi", "failing", "hang", "crash", "big", "ordered", "chart", "leak", "garbled"} {
		catalog.Tools = append(catalog.Tools, mounts.Tool{Name: name, Effect: mounts.View})
	}
	return mounts.Spec{Name: "s", Mount: mounts.Static(catalog, u.answer)}
}

func (u *upstream) answer(ctx context.Context, call mounts.Call) (mounts.Result, error) {
	u.mu.Lock()
	u.calls = append(u.calls, call.Tool+string(call.Args))
	u.mu.Unlock()
	switch call.Tool {
	case "hi":
		return data(`"hello"`)
	case "failing":
		return mounts.Result{}, mounts.Failf(mounts.RateLimited, "slow down")
	case "hang":
		<-ctx.Done()
		return mounts.Result{}, ctx.Err()
	case "crash":
		panic("nil map")
	case "big":
		return data(`{"id": 9007199254740993}`)
	case "ordered":
		return data(`{"z": 0, "a": [1]}`)
	case "garbled":
		return data(`{"a":`)
	case "chart":
		return mounts.Result{Data: []byte(`"a chart"`), Media: []mounts.Media{{Type: "image", MIMEType: "image/png", Data: png}}}, nil
	case "leak":
		if string(call.Args) == "{}" {
			return mounts.Result{}, mounts.Failf(mounts.Upstream, "GET https://gateway/%s/q failed", secret)
		}
		return mounts.Result{Data: []byte(`"` + secret + `"`), Hints: []string{"key " + secret}}, nil
	}
	return mounts.Result{Data: call.Args}, nil
}

const (
	png    = "iVBORw0KGgoAAAANSUhEUg=="
	secret = "k3y-0f-the-gateway"
)

func data(text string) (mounts.Result, error) { return mounts.Result{Data: json.RawMessage(text)}, nil }

func start(t *testing.T, config proxy.Config) *proxy.Proxy {
	t.Helper()
	if config.StateDir == "" {
		config.StateDir = t.TempDir()
	}
	p, err := proxy.New(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := p.Close(); err != nil {
			t.Error(err)
		}
	})
	return p
}

func execute(t *testing.T, p *proxy.Proxy, code string) string {
	t.Helper()
	return p.Execute(t.Context(), proxy.Request{Code: code}).Text
}
