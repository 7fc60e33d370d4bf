// Package engine runs executions: a program in the sandbox, or a single call,
// from the request to the reply.
package engine

import (
	"context"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/internal/text"
	"github.com/mdcp/mdcp/proxy/internal/gate"
	"github.com/mdcp/mdcp/proxy/internal/registry"
	"github.com/mdcp/mdcp/proxy/internal/reply"
	"github.com/mdcp/mdcp/proxy/internal/results"
	"github.com/mdcp/mdcp/proxy/internal/state"
	"github.com/mdcp/mdcp/sandbox"
)

// An Engine joins the sandbox to the gate. Its fields must be set.
type Engine struct {
	Gate  *gate.Gate
	Pool  *sandbox.Pool
	State *state.Mount
	// Results keeps what is cut from a reply. It is nil where no program could read it.
	Results *results.Mount
	// Timeout bounds an execution, and Output the bytes of its reply.
	Timeout time.Duration
	Output  int
}

// Execute runs a program for an owner.
func (e *Engine) Execute(ctx context.Context, owner, code string) reply.Rendered {
	run := e.Gate.NewRun(owner)
	out := e.Pool.Run(ctx, sandbox.Program{Code: code, Mounts: e.Gate.Registry.Names()}, host{run, e.Gate.Registry})
	if out.Error != "" {
		run.Drain()
	}
	r := reply.Reply{Result: out.Result, Logs: out.Logs, DroppedLogs: out.DroppedLogs, Error: out.Error, Hints: out.Hints}
	return e.finish(ctx, run, r).Render(e.Output)
}

// An Invocation is one call that a client makes without a program.
type Invocation struct {
	Mount *registry.Mount
	Tool  string
	Args  json.RawMessage
	// Filter is a jq filter for the result, or empty.
	Filter string
}

// Invoke makes one call for an owner, as an execution of its own.
func (e *Engine) Invoke(ctx context.Context, owner string, call Invocation) reply.Reply {
	if call.Filter != "" {
		// A filter that does not compile must be refused before the call has had its effect.
		if out := e.Pool.Filter(ctx, nil, call.Filter); out.Error != "" {
			return reply.Reply{Status: reply.Error, Error: e.Gate.Redactor.String("nothing was called: " + out.Error)}
		}
	}
	limited, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	run := e.Gate.NewRun(owner)
	outcome := run.Call(limited, call.Mount, call.Tool, call.Args)
	r := reply.Reply{Error: outcome.Error}
	switch value := reply.WithMedia(outcome.Result.Data, outcome.Result.Media); {
	case outcome.Code != "":
	case call.Filter != "":
		out := e.Pool.Filter(ctx, value, call.Filter)
		r.Result, r.Error = out.Result, out.Error
	default:
		var err error
		if r.Result, err = rawjson.Compact(value); err != nil {
			r.Result, r.Error = nil, outcome.Tool+" returned invalid JSON, which is a bug in its mount: "+err.Error()
		}
	}
	return e.finish(ctx, run, r)
}

// finish commits the state of an execution that ended well, and completes its reply.
func (e *Engine) finish(ctx context.Context, run *gate.Run, r reply.Reply) reply.Reply {
	if r.Error == "" {
		if err := e.State.Commit(ctx, run.Scope); err != nil {
			r.Error = err.Error()
		}
	} else if e.State.Dirty(run.Scope) {
		r.Hints = append(r.Hints, "state was not saved: it is committed only when the execution ends ok")
	}
	r.Status = reply.OK
	if r.Error != "" {
		r.Status = reply.Error
		if writes := run.Writes(); len(writes) > 0 {
			r.Hints = append(r.Hints, text.Count(len(writes), "write call")+" already ran, and would run again with the program: "+
				text.Clip(strings.Join(slices.Compact(writes), ", "), 200))
		}
	}

	// Results were redacted on their way in. This catches a secret that the
	// program held in its own text, or put together from pieces.
	redactor := e.Gate.Redactor
	r.Result, r.Error = redactor.JSON(r.Result), redactor.String(r.Error)
	for _, lines := range [][]string{r.Logs, r.Hints} {
		for i, line := range lines {
			lines[i] = redactor.String(line)
		}
	}

	if e.Results != nil {
		r.Keep = func(whole json.RawMessage) string {
			id, err := e.Results.Keep(ctx, run.Scope.Owner, whole)
			if err != nil {
				e.Gate.Logger.Warn("a cut result was not kept", "error", err)
				return ""
			}
			return id
		}
	}

	told := strings.Join(append([]string{r.Error}, r.Hints...), "\n")
	failures, hints := run.Account(func(message string) bool { return strings.Contains(told, message) })
	r.Failures, r.Hints = failures, append(r.Hints, hints...)
	return r
}

// host answers a program's calls through the gate.
type host struct {
	run      *gate.Run
	registry *registry.Registry
}

func (h host) Call(ctx context.Context, call sandbox.Call, answer func(sandbox.Answer)) {
	ctx, cancel := context.WithDeadline(ctx, call.Deadline)
	h.run.Start(ctx, call.Tool, call.Args, func(o gate.Outcome) {
		cancel()
		switch {
		case o.Mistake:
			answer(sandbox.Answer{Throw: o.Error})
		case o.Code != "":
			answer(sandbox.Answer{Value: o.FailureValue()})
		default:
			answer(sandbox.Answer{Value: reply.WithMedia(o.Result.Data, o.Result.Media)})
		}
	})
}

func (h host) Names(ctx context.Context, name string) []string {
	if mount := h.registry.Mount(name); mount != nil {
		if listing, err := mount.Listing(ctx); err == nil {
			return listing.Names()
		}
	}
	return nil
}
