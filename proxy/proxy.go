// Package proxy is mdcp as a library: an MCP server in front of any set of
// mounts, which an agent drives with small programs.
//
// Call [WorkerMain] first in main or TestMain. Programs run in worker
// processes, which are copies of your own binary.
package proxy

import (
	"context"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/proxy/internal/docs"
	"github.com/mdcp/mdcp/proxy/internal/engine"
	"github.com/mdcp/mdcp/proxy/internal/face"
	"github.com/mdcp/mdcp/proxy/internal/gate"
	"github.com/mdcp/mdcp/proxy/internal/ledger"
	"github.com/mdcp/mdcp/proxy/internal/observed"
	"github.com/mdcp/mdcp/proxy/internal/plan"
	"github.com/mdcp/mdcp/proxy/internal/redact"
	"github.com/mdcp/mdcp/proxy/internal/registry"
	"github.com/mdcp/mdcp/proxy/internal/reply"
	"github.com/mdcp/mdcp/proxy/internal/results"
	"github.com/mdcp/mdcp/proxy/internal/state"
	"github.com/mdcp/mdcp/proxy/internal/store"
	"github.com/mdcp/mdcp/sandbox"
)

const stateMount = "state"

// WorkerMain turns the process into a sandbox worker if it was started as one,
// and then never returns. Otherwise it does nothing.
func WorkerMain() { sandbox.WorkerMain() }

// A Proxy runs programs against its mounts. It is safe for concurrent use.
type Proxy struct {
	registry *registry.Registry
	store    *store.Store
	engine   *engine.Engine
	docs     *docs.Docs
	face     *face.Face
	wait     time.Duration
	// end stops the plans that are being sent.
	end context.CancelFunc
}

// New checks the config and returns a proxy that owns its mounts. It starts
// nothing: mounts, workers and the store start when they are first needed.
func New(config Config) (*Proxy, error) {
	config, err := config.complete()
	if err != nil {
		return nil, err
	}
	p := &Proxy{store: store.New(config.StateDir), wait: config.PendingAfter}
	saved := state.New(p.store)
	specs := append(slices.Clone(config.Mounts), mounts.Spec{Name: stateMount, Mount: saved})
	var kept *results.Mount
	if face.Mode(config.Tools) != face.Direct {
		kept = results.New(p.store)
		specs = append(specs, mounts.Spec{Name: "results", Mount: kept})
	}
	redactor := redact.New(config.Secrets)
	p.registry, err = registry.New(specs, registry.Options{
		Reserved: sandbox.Reserved,
		Logger:   config.Logger,
		Storage:  p.Storage,
		Lists:    p.store.Notes("", "tools"),
		Redact:   redactor.JSON,
	})
	if err != nil {
		return nil, err
	}
	limits := config.Limits
	g := gate.New(gate.Config{
		Registry:    p.registry,
		Policy:      gate.Policy{Write: gate.Rule(config.Policy.Write), Chain: gate.Rule(config.Policy.Chain)},
		Calls:       limits.Calls,
		Concurrency: limits.Concurrency,
		Ordered:     stateMount,
		Redactor:    redactor,
		Observed:    observed.New(p.store.Notes("", "types")),
		Logger:      config.Logger,
	})
	sandboxLimits := sandbox.Limits{Timeout: limits.Timeout, Memory: limits.Memory, LogBytes: limits.Output, ResultBytes: mounts.MaxResultBytes}
	book := &ledger.Ledger{Store: p.store, Gate: g, State: saved, TTL: config.Policy.PlanTTL}
	book.Life, p.end = context.WithCancel(context.Background())
	for _, budget := range config.Policy.Budgets {
		book.Budgets = append(book.Budgets, plan.Budget(budget))
	}
	p.engine = &engine.Engine{
		Gate: g, Pool: sandbox.NewPool(sandboxLimits), Ledger: book, Results: kept,
		Timeout: limits.Timeout, Output: limits.Output, TrustClient: config.Policy.Approval == "client",
	}
	p.docs = &docs.Docs{Gate: g, Limits: sandboxLimits, Output: limits.Output}
	p.face = &face.Face{Mode: face.Mode(config.Tools), Version: config.Version, Engine: p.engine, Docs: p.docs}
	return p, nil
}

// Close stops the workers and the mounts, and closes the store. A plan that is
// being sent stops where it is, and can be resumed.
func (p *Proxy) Close() error {
	p.end()
	p.engine.Close()
	p.engine.Pool.Close()
	p.engine.Gate.Close()
	return errors.Join(p.registry.Close(), p.store.Close())
}

// Storage returns the storage that a mount is lent, by the name in its spec.
func (p *Proxy) Storage(mount string) mounts.Storage { return p.store.Notes("", "mount/"+mount) }

// ServeStdio speaks MCP with one client until in or ctx ends. Mounts connect in
// the background meanwhile. A process can serve only one such client at a time.
func (p *Proxy) ServeStdio(ctx context.Context, in io.Reader, out io.Writer) error {
	return p.face.ServeStdio(ctx, in, out)
}

// A Request asks for a program to be run.
type Request struct {
	// Code is JavaScript or TypeScript.
	Code string
	// Key names a request that pays, so that sending it again cannot pay again.
	Key string
}

// A Reply is what a model is sent after an execution.
type Reply struct {
	// Status repeats the status field of Text: "ok", "error", "awaiting_approval" or "pending".
	Status string
	// Text is compact JSON within the output limit.
	Text string
	// Media holds the images and sounds that the program returned.
	Media []mounts.Media
}

// Execute runs a program. Whatever goes wrong is told in the reply.
func (p *Proxy) Execute(ctx context.Context, request Request) Reply {
	started := time.Now()
	r := p.engine.Execute(ctx, engine.Request{Owner: face.LocalOwner, Job: plan.Job{Code: request.Code}, Key: request.Key, Wait: p.wait})
	return p.reply(ctx, "execute", started, len(request.Code), r)
}

// reply renders a reply, and logs the call that it answers.
func (p *Proxy) reply(ctx context.Context, tool string, started time.Time, argsBytes int, whole reply.Reply) Reply {
	r := whole.Render(p.engine.Output)
	p.engine.Gate.Log(ctx, gate.Record{
		Tool: tool, Status: string(r.Status), Started: started, ArgsBytes: argsBytes, ResultBytes: len(r.Text), Boundary: true,
	})
	return Reply{Status: string(r.Status), Text: r.Text, Media: r.Media}
}

// Search returns what search_docs would, after waiting for the mounts until ctx
// ends, or briefly for those that an earlier run listed. A limit of 0 means the default.
func (p *Proxy) Search(ctx context.Context, query string, limit int) string {
	return p.docs.Search(p.registry.Known(ctx, time.Second/2), query, limit)
}

// Types returns a TypeScript declaration file for one mount, or for all if
// mount is empty, after waiting for them until ctx ends. If some are down it
// returns the file for the others, and an error that names them.
func (p *Proxy) Types(ctx context.Context, mount string) (string, error) {
	var snapshots []registry.Snapshot
	if mount == "" {
		snapshots = p.registry.Snapshot(ctx)
	} else if m := p.registry.Mount(mount); m != nil {
		snapshots = append(snapshots, m.Snapshot(ctx))
	} else {
		return "", p.registry.Unknown(mount)
	}
	var problems []error
	for _, s := range snapshots {
		if s.Err != nil {
			problems = append(problems, errors.New(s.Mount.Name+": "+p.problem(s)))
		}
	}
	if len(problems) == len(snapshots) {
		return "", errors.Join(problems...)
	}
	return p.docs.Types(snapshots), errors.Join(problems...)
}
