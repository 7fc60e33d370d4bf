package gate

import (
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/proxy/internal/registry"
	"github.com/mdcp/mdcp/proxy/internal/reply"
)

// maxNotes bounds the distinct hints of one execution, and the distinct
// mistakes that cost it no budget.
const maxNotes = 20

// A Run is one execution's passage through the gate: its budget, its scope and
// the account of its calls.
type Run struct {
	Scope *mounts.Scope
	// Fresh sends reads past the cache, and Unlogged leaves the log to the caller.
	// Set them before the first call.
	Fresh, Unlogged bool

	gate     *Gate
	inFlight sync.WaitGroup

	mu    sync.Mutex
	calls int
	// lanes holds, for each mount, the signal that its latest call is under way.
	lanes    map[*registry.Mount]chan struct{}
	failures []failure
	hints    []string
	writes   []string
}

type failure struct {
	reply.Failure
	mistake bool
}

// NewRun begins an execution for an owner.
func (g *Gate) NewRun(owner string) *Run {
	return &Run{gate: g, Scope: &mounts.Scope{Owner: owner}, lanes: map[*registry.Mount]chan struct{}{}}
}

// A Request is a call as it was written.
type Request struct {
	Tool   string
	Args   []json.RawMessage
	Escort Escort
}

// An Escort takes over a call that is a step of a plan. No call that the policy
// gates reaches its mount but through Step.
type Escort interface {
	// Admit reports whether the call is a step. It is asked as soon as the tool
	// is known, which is in the order of the calls unless a mount is starting,
	// and again before the call is sent.
	Admit(tool *registry.Tool) bool
	// Step plans or sends a call whose arguments are valid.
	Step(ctx context.Context, tool *registry.Tool, call mounts.Call, send Sender) (mounts.Result, error)
}

// A Sender makes a call on its mount.
type Sender func(context.Context, mounts.Call) (mounts.Result, error)

// Start begins a call and returns at once. done gets the outcome,
// exactly once. The calls to one mount are sent in the order they were started.
func (r *Run) Start(ctx context.Context, request Request, done func(Outcome)) {
	name, args := request.Tool, request.Args
	record := Record{Started: time.Now()}
	for _, arg := range args {
		record.ArgsBytes += len(arg)
	}
	finish := func(o Outcome) {
		if r.note(o) && !r.Unlogged {
			record.Tool, record.Status, record.ResultBytes = o.Tool, o.Status(), len(o.Result.Data)
			r.gate.Log(ctx, record)
		}
		done(o)
	}
	if !r.spend() {
		finish(r.gate.outcome(name, mounts.Result{}, mistakef(budgetSpent,
			"the program passed limits.calls (%d calls in one execution). Use a tool that takes many items at once, or split the work over several executions",
			r.gate.Calls)))
		return
	}
	mount, tool, err := r.gate.Registry.Split(name, ".")
	if err != nil {
		finish(r.gate.outcome(name, mounts.Result{}, mistakef(unknownTool, "%v", err)))
		return
	}
	c := &call{run: r, mount: mount, name: tool, args: args, escort: request.Escort}
	if now := mount.Now(); now.Err == nil {
		if found := now.Listing.Find(tool); found != nil && !found.Withheld && found.Locked == "" {
			c.escort.Admit(found)
		}
	}
	c.turn, c.release = r.queue(mount)
	r.inFlight.Go(func() { finish(c.do(ctx)) })
}

// Drain waits a moment for the calls that were cut off by the end of the
// program, so that the account names them.
func (r *Run) Drain() {
	drained := make(chan struct{})
	go func() {
		r.inFlight.Wait()
		close(drained)
	}()
	select {
	case <-drained:
	case <-time.After(250 * time.Millisecond):
	}
}

func (r *Run) spend() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.calls++
	return r.calls <= r.gate.Calls
}

// queue puts a call at the end of its mount's lane. Only the head of a lane
// waits for one of the mount's slots, so executions take turns, and a program
// with a hundred calls does not hold up another's one.
func (r *Run) queue(mount *registry.Mount) (turn <-chan struct{}, release func()) {
	r.mu.Lock()
	defer r.mu.Unlock()
	turn, next := r.lanes[mount], make(chan struct{})
	r.lanes[mount] = next
	return turn, sync.OnceFunc(func() { close(next) })
}

// note adds an outcome to the account. It reports false for a refusal that
// only repeats, so that a program spinning on a spent budget cannot flood the log.
func (r *Run) note(o Outcome) (worthLogging bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, hint := range o.Result.Hints {
		if len(r.hints) < maxNotes && !slices.Contains(r.hints, hint) {
			r.hints = append(r.hints, hint)
		}
	}
	if o.Code == "" || o.Unsent {
		return true
	}
	for i := range r.failures {
		if f := &r.failures[i]; f.Tool == o.Tool && f.Code == o.Code && f.Error == o.Error {
			f.Count = max(f.Count, 1) + 1
			return o.Code != budgetSpent
		}
	}
	if len(r.failures) >= r.gate.Calls+maxNotes {
		return false
	}
	r.failures = append(r.failures, failure{reply.Failure{Tool: o.Tool, Code: o.Code, Error: o.Error}, o.Mistake})
	return true
}

func (r *Run) noteWrite(tool string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.writes = append(r.writes, tool)
}

// Writes returns the tool of each write call that has succeeded.
func (r *Run) Writes() []string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.writes)
}

// Account returns the failed calls and the mounts' hints so far. It leaves out
// a mistake for which told returns true: one that the reply's error tells already.
func (r *Run) Account(told func(message string) bool) (failures []reply.Failure, hints []string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, f := range r.failures {
		if !f.mistake || !told(f.Error) {
			failures = append(failures, f.Failure)
		}
	}
	return failures, slices.Clone(r.hints)
}
