package ledger

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/proxy/internal/gate"
	"github.com/mdcp/mdcp/proxy/internal/plan"
	"github.com/mdcp/mdcp/proxy/internal/registry"
	"github.com/mdcp/mdcp/proxy/internal/reply"
	"github.com/mdcp/mdcp/sandbox"
)

// A Session is one run of a job. It is the program's [sandbox.Host].
type Session struct {
	// Run is the session's passage through the gate.
	Run *gate.Run
	// Seed and Replay are for the sandbox.
	Seed   uint64
	Replay []byte

	ledger *Ledger
	// work bounds the sending of steps, which goes on when the program has ended.
	work context.Context
	// program is cancelled to end the program past any catch.
	program context.Context
	end     context.CancelFunc
	steps   sync.WaitGroup

	// mu guards what follows, and is held while the execution is stored.
	mu sync.Mutex
	x  *plan.Execution // nil in a first run
	// planned holds the steps of the next plan. With one there, nothing more is sent.
	planned []*plan.Step
	journal journal
	calls   int
	heard   bool // the program has had an answer, so an amount may be sized from it
	// ahead holds what the next step must wait for: the steps and writes in flight.
	ahead    []chan struct{}
	stepping bool // a step has been admitted
	halt     *Halt
	// trouble is the last error in sending or looking up the transaction in flight.
	trouble error
}

// A Halt is why a session ended its program.
type Halt struct {
	Err error
	// Final ends the execution. Otherwise it can be resumed.
	Final bool
}

// Begin starts a job's first run, in which nothing gated is sent.
func (l *Ledger) Begin(ctx context.Context, owner string) *Session {
	s := &Session{ledger: l, Run: l.Gate.NewRun(owner), Seed: rand.Uint64(), work: ctx}
	s.program, s.end = context.WithCancel(ctx)
	return s
}

// Context is the context to run the program in.
func (s *Session) Context() context.Context { return s.program }

// End waits for the step in flight, once the program has ended, and returns why
// the session ended the program, if it did.
func (s *Session) End() *Halt {
	s.mu.Lock()
	s.end() // under the lock, so that from here on enter admits no step
	s.mu.Unlock()
	s.steps.Wait()
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.halt
}

// Trouble returns what keeps the transaction in flight from landing, if that is known.
func (s *Session) Trouble() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.trouble
}

// stop ends the program. The first reason stands. It returns an error for the call that caused it.
func (s *Session) stop(final bool, err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.stopLocked(final, err)
}

func (s *Session) stopLocked(final bool, err error) error {
	if s.halt == nil {
		s.halt = &Halt{err, final}
	}
	s.end()
	return gate.ErrEnded
}

// Names implements [sandbox.Host].
func (s *Session) Names(ctx context.Context, name string) []string {
	if mount := s.ledger.Gate.Registry.Mount(name); mount != nil {
		if listing, err := mount.Listing(ctx); err == nil {
			return listing.Names()
		}
	}
	return nil
}

// Call implements [sandbox.Host].
func (s *Session) Call(ctx context.Context, call sandbox.Call, answer func(sandbox.Answer)) {
	t := &ticket{session: s, hold: call.Hold, done: make(chan struct{})}
	parts := []string{call.Tool}
	for _, arg := range call.Args {
		parts = append(parts, string(arg))
	}
	t.hash = plan.Digest(parts...)

	s.mu.Lock()
	s.calls++
	t.number, t.live = s.calls, s.heard
	s.journal.trace = append(s.journal.trace, call.Trace...)
	recorded, err := s.recorded(t)
	if err != nil {
		_ = s.stopLocked(true, err)
	}
	s.heard = s.heard || recorded != nil
	halted := s.halt != nil
	s.mu.Unlock()
	if halted {
		return
	}
	if recorded != nil {
		answer(*recorded)
		return
	}
	ctx, cancel := context.WithDeadline(ctx, call.Deadline)
	s.Run.Start(ctx, gate.Request{Tool: call.Tool, Args: call.Args, Escort: t}, func(o gate.Outcome) {
		cancel()
		defer close(t.done)
		if a, ok := s.answered(t, o); ok {
			answer(a)
		}
	})
}

// recorded returns the answer that a call got in an earlier run, if that is to be replayed.
func (s *Session) recorded(t *ticket) (*sandbox.Answer, error) {
	if s.x == nil {
		return nil, nil
	}
	e, ok := s.journal.recorded[t.number]
	if step := s.x.StepOf(t.number); step != nil {
		e, ok = entry{Hash: step.CallHash, Value: step.Result}, step.Result != nil
	}
	if e.Hash != "" && e.Hash != t.hash {
		return nil, fmt.Errorf("call %d differs from the one that the program made before it was interrupted, so nothing more was sent", t.number)
	}
	if !ok {
		return nil, nil
	}
	return &sandbox.Answer{Value: e.Value, Throw: e.Throw}, nil
}

// answered records an outcome, and returns what the program gets, if it goes on.
func (s *Session) answered(t *ticket, o gate.Outcome) (a sandbox.Answer, ok bool) {
	switch {
	case o.Mistake:
		a.Throw = o.Error
	case o.Code != "":
		a.Value = o.FailureValue()
	default:
		a.Value = reply.WithMedia(o.Result.Data, o.Result.Media)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.heard = true
	if t.state && o.Code != "" && !o.Mistake && s.program.Err() == nil {
		// As a value, the failure could be taken for the saved state, and be paid on or written back.
		_ = s.stopLocked(false, fmt.Errorf("%s failed, so the program was stopped: %s", o.Tool, o.Error))
	}
	if s.halt != nil || len(s.planned) > 0 {
		return a, s.halt == nil
	}
	s.journal.add(entry{Call: t.number, Hash: t.hash, Value: a.Value, Throw: a.Throw})
	switch {
	case o.Mistake || t.step:
	case t.effect == mounts.Write:
		s.journal.mark(s.state())
	case t.effect == mounts.Local && s.x != nil && s.x.HasLanded():
		if err := s.checkpoint(commitState); err != nil {
			_ = s.stopLocked(false, err)
		}
	}
	return a, s.halt == nil
}

// A ticket escorts one call through the gate.
type ticket struct {
	session *Session
	number  int
	hash    string
	live    bool // the program had heard an answer when it made the call
	hold    func() (release func())
	done    chan struct{}

	effect mounts.Effect
	state  bool // it is a call of the state mount
	step   bool
	ahead  []chan struct{}
}

// Admit implements [gate.Escort]. A write is a step once a gated call has been
// made, since it might otherwise act on a result that is only simulated.
func (t *ticket) Admit(tool *registry.Tool) bool {
	s := t.session
	s.mu.Lock()
	defer s.mu.Unlock()
	if t.step || t.effect == tool.Effect {
		return t.step
	}
	t.effect, t.state = tool.Effect, tool.Mount.Spec.Name == s.ledger.Gate.Ordered
	rule := s.ledger.Gate.Policy.Rule(tool.Effect)
	if rule == gate.Deny || (rule == gate.Allow && tool.Effect != mounts.Write) {
		return false
	}
	if !slices.Contains(s.ahead, t.done) {
		s.ahead = slices.DeleteFunc(s.ahead, isClosed)
		t.ahead, s.ahead = slices.Clone(s.ahead), append(s.ahead, t.done)
	}
	t.step = rule == gate.Approve || s.stepping || s.x != nil
	s.stepping = s.stepping || t.step
	return t.step
}

func isClosed(c chan struct{}) bool {
	select {
	case <-c:
		return true
	default:
		return false
	}
}

// enter waits for a step's turn. After it returns nil the caller must call s.steps.Done.
func (t *ticket) enter() error {
	s := t.session
	for _, ahead := range t.ahead {
		select {
		case <-ahead:
		case <-s.program.Done():
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.program.Err() != nil {
		return gate.ErrEnded
	}
	s.steps.Add(1)
	return nil
}

// transient reports whether a mount's error may pass if the plan is resumed.
func transient(err error) bool {
	failure, ok := errors.AsType[*mounts.Failure](err)
	return errors.Is(err, context.DeadlineExceeded) || errors.Is(err, context.Canceled) ||
		(ok && (failure.Code == mounts.Unavailable || failure.Code == mounts.Timeout || failure.Code == mounts.RateLimited))
}
