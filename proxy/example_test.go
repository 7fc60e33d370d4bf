package proxy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/proxy"
)

// A program embeds the proxy with a mount of its own. To serve MCP instead of
// running one program, call ServeStdio.
func Example() {
	proxy.WorkerMain() // first in main

	calc := mounts.Static(&mounts.Catalog{Tools: []mounts.Tool{{
		Name:   "square",
		Input:  json.RawMessage(`{"type":"object","properties":{"n":{"type":"number"}},"required":["n"]}`),
		Effect: mounts.View,
	}}}, func(_ context.Context, call mounts.Call) (mounts.Result, error) {
		var args struct{ N float64 }
		err := json.Unmarshal(call.Args, &args)
		return mounts.Result{Data: fmt.Append(nil, args.N*args.N)}, err
	})
	p, err := proxy.New(proxy.Config{Mounts: []mounts.Spec{{Name: "calc", Mount: calc}}})
	if err != nil {
		log.Fatal(err)
	}
	defer p.Close()

	code := `return Promise.all([1, 2, 3].map(n => calc.square({n})))`
	fmt.Println(p.Execute(context.Background(), proxy.Request{Code: code}).Text)
	// Output: {"status":"ok","result":[1,4,9]}
}
