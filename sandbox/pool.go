package sandbox

import (
	"context"
	"encoding/json"
)

// WorkerMain serves runs and exits if this process was started as a worker.
func WorkerMain() {}

// Pool runs programs and filters in worker processes.
type Pool struct{ limits Limits }

// NewPool returns a pool. It starts no process.
func NewPool(limits Limits) *Pool { return &Pool{limits: limits} }

// Warm starts a worker in the background.
func (p *Pool) Warm() {}

// Close ends every worker.
func (p *Pool) Close() {}

// Run runs a program.
func (p *Pool) Run(context.Context, Program, Host) Outcome { return Outcome{Error: "no worker"} }

// Filter applies a jq filter.
func (p *Pool) Filter(context.Context, json.RawMessage, string) Outcome {
	return Outcome{Error: "no worker"}
}

// Reserved reports whether a mount must not take this name.
func Reserved(name string) bool { return name == "tools" }

// Declarations returns TypeScript declarations of the sandbox's globals.
func Declarations() string { return "" }
