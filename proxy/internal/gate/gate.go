// Package gate is the one way to a mount. Every call, from a program, a direct
// tool or the command line, is looked up, validated, held to the policy and the
// budget, served from the cache or sent, redacted and logged here.
package gate

import (
	"context"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/proxy/internal/cache"
	"github.com/mdcp/mdcp/proxy/internal/observed"
	"github.com/mdcp/mdcp/proxy/internal/redact"
	"github.com/mdcp/mdcp/proxy/internal/registry"
)

// A Rule says what happens to the calls of one effect class.
type Rule string

// The rules of a policy.
const (
	Allow   Rule = "allow"
	Approve Rule = "approve"
	Deny    Rule = "deny"
)

// Policy gives the rules for the classes that change something outside.
type Policy struct{ Write, Chain Rule }

// Rule returns the rule for a class.
func (p Policy) Rule(effect mounts.Effect) Rule {
	switch effect {
	case mounts.Write:
		return p.Write
	case mounts.Chain:
		return p.Chain
	default:
		return Allow
	}
}

// Config is what a gate enforces. Every field must be set.
type Config struct {
	Registry *registry.Registry
	Policy   Policy
	// Calls is the budget of one execution.
	Calls int
	// Concurrency is how many calls one mount gets at a time, over all executions.
	Concurrency int
	// Ordered names a mount whose calls run one after another within an execution,
	// so that a read sees an earlier write that was not awaited.
	Ordered  string
	Redactor *redact.Redactor
	Observed *observed.Types
	Logger   *slog.Logger
	// Measure is told of each call that is logged.
	Measure func(tool, status string, boundary bool, took time.Duration)
}

// A Gate admits calls. It is safe for concurrent use.
type Gate struct {
	Config
	mounts map[*registry.Mount]*traffic
	cache  *cache.Cache
}

// traffic is what all executions share of one mount.
type traffic struct {
	slots *semaphore.Weighted
	// epoch is part of every cache key, and moves on with each call that changes something.
	epoch atomic.Uint64
}

// New returns a gate in front of the registry's mounts.
func New(config Config) *Gate {
	g := &Gate{Config: config, mounts: map[*registry.Mount]*traffic{}, cache: cache.New(cacheBytes)}
	for _, m := range config.Registry.Mounts() {
		g.mounts[m] = &traffic{slots: semaphore.NewWeighted(int64(config.Concurrency))}
	}
	return g
}

// On returns the gate for a subset of its registry. Limits and the cache are shared.
func (g *Gate) On(subset *registry.Registry) *Gate {
	on := *g
	on.Registry = subset
	return &on
}

// Close releases the cache, and waits for the observed types to be stored.
func (g *Gate) Close() {
	g.cache.Close()
	g.Observed.Close()
}

// A Record is the log line of one call. It never holds arguments or results.
type Record struct {
	Tool, Status           string
	Started                time.Time
	ArgsBytes, ResultBytes int
	// Boundary says whether the result crossed to the model.
	Boundary bool
}

// Log writes a call's line.
func (g *Gate) Log(ctx context.Context, r Record) {
	tool := g.Redactor.String(r.Tool)
	g.Measure(tool, r.Status, r.Boundary, time.Since(r.Started))
	g.Logger.LogAttrs(ctx, slog.LevelInfo, "call",
		slog.String("tool", tool),
		slog.String("status", r.Status),
		slog.Float64("duration_ms", float64(time.Since(r.Started).Microseconds())/1000),
		slog.Int("args_bytes", r.ArgsBytes),
		slog.Int("result_bytes", r.ResultBytes),
		slog.Bool("boundary", r.Boundary))
}
