package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/proxy/internal/gate"
	"github.com/mdcp/mdcp/proxy/internal/plan"
	"github.com/mdcp/mdcp/proxy/internal/registry"
)

const (
	// mountWait bounds one request to a mount while a plan is sent.
	mountWait = 30 * time.Second
	// maxStepArgs bounds what a person is asked to read of one step.
	maxStepArgs = 64 << 10
)

// Step implements [gate.Escort]. It sends the call if it is a step of the
// approved plan, and otherwise adds it to the next plan.
func (t *ticket) Step(ctx context.Context, tool *registry.Tool, call mounts.Call, send gate.Sender) (mounts.Result, error) {
	s := t.session
	if s.x != nil {
		// The call's own deadline does not know that the clock is stopped.
		defer t.hold()()
		ctx = s.work
	}
	if err := t.enter(); err != nil {
		return mounts.Result{}, err
	}
	defer s.steps.Done()
	if len(call.Args) > maxStepArgs {
		return mounts.Result{}, mounts.BadArgumentf("a call that needs approval may have %d KiB of arguments: send less at a time", maxStepArgs>>10)
	}
	d := &delivery{Session: s, ticket: t, tool: tool, call: call, send: send}

	s.mu.Lock()
	sending := s.x != nil && len(s.planned) == 0
	if sending {
		d.step = s.x.StepOf(t.number) // begun in an earlier run
	}
	s.mu.Unlock()
	if d.step != nil {
		return d.deliver()
	}

	ctx, cancel := context.WithTimeout(ctx, mountWait)
	defer cancel()
	var err error
	if d.intent, err = intentOf(ctx, tool, call); err != nil {
		return mounts.Result{}, d.refused(err)
	}
	s.mu.Lock()
	switch {
	case !sending:
	case s.ledger.Gate.Policy.Rule(tool.Effect) == gate.Allow:
		d.step = s.x.TakeFree(tool.FullName(), d.intent)
	case time.Now().Before(s.x.Expires):
		d.step = s.x.Match(tool.FullName(), d.intent)
	}
	s.mu.Unlock()
	if d.step != nil {
		return d.deliver()
	}
	return d.plan(ctx)
}

// planner returns the mount's planner for a tool that it plans.
func planner(tool *registry.Tool) (mounts.Planner, bool) {
	p, ok := tool.Mount.Spec.Mount.(mounts.Planner)
	return p, ok && tool.Declared == mounts.Chain
}

// intentOf binds a call that its mount cannot explain to its exact arguments,
// and to the upstream that it would go to.
func intentOf(ctx context.Context, tool *registry.Tool, call mounts.Call) (mounts.Intent, error) {
	if p, ok := planner(tool); ok {
		return p.Intent(ctx, call)
	}
	intent := mounts.Intent{Args: new(rawjson.Object).Add("upstream", rawjson.Quote(tool.Mount.Spec.Identity)).Add("args", call.Args).JSON()}
	if tool.Effect == mounts.Chain {
		intent.Signer = tool.Mount.Name
	}
	return intent, nil
}

func simulate(ctx context.Context, tool *registry.Tool, call mounts.Call, index int) (mounts.Simulation, error) {
	if p, ok := planner(tool); ok {
		return p.Simulate(ctx, call, index)
	}
	return mounts.Simulation{
		Terms:  mounts.Terms{Summary: "Call " + tool.FullName(), Notes: []string{"Not simulated: mdcp cannot see what this call does"}},
		Result: []byte(`{"planned":true}`),
	}, nil
}

// refused handles an error from before anything of a step was sent. A mistake
// in the arguments is thrown in the program. Anything else ends the run, since
// a program that went on would act as if the step had happened.
func (d *delivery) refused(err error) error {
	if _, mistake := errors.AsType[*mounts.ArgumentError](err); mistake {
		return err
	}
	if d.program.Err() != nil && d.x == nil {
		return gate.ErrEnded // the program's own end is the cause
	}
	return d.stop(!transient(err), fmt.Errorf("%s was not sent: %w", d.tool.FullName(), err))
}

// plan adds the call to the next plan, and returns its simulated result.
func (d *delivery) plan(ctx context.Context) (mounts.Result, error) {
	d.mu.Lock()
	earlier := slices.Concat(d.landed(), d.planned)
	index := len(d.planned)
	if d.x != nil {
		index += d.x.Planned // placeholders stay unique over the run's plans
	}
	d.mu.Unlock()

	simulation, err := simulate(ctx, d.tool, d.call, index)
	if err != nil {
		return mounts.Result{}, d.refused(err)
	}
	redactor := d.ledger.Gate.Redactor
	step := plan.NewStep(earlier, d.tool.FullName(), d.intent)
	step.Effect, step.Args = d.tool.Effect, redactor.JSON(d.call.Args)
	step.Free = d.ledger.Gate.Policy.Rule(d.tool.Effect) == gate.Allow
	step.Slack = d.ticket.live && d.intent.Amount != nil
	if step.Free {
		simulation.Terms.Notes = []string{"Allowed by policy.write, so its arguments may differ when it is sent"}
	}
	if err := json.Unmarshal(redactor.JSON(rawjson.Marshal(simulation.Terms)), &step.Terms); err != nil {
		return mounts.Result{}, d.refused(err)
	}
	for _, field := range simulation.Placeholders {
		if step.Placeholders == nil {
			step.Placeholders = map[string]string{}
		}
		step.Placeholders[field] = rawjson.String(rawjson.Get(simulation.Result, field))
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.planned = append(d.planned, step)
	return mounts.Result{Data: redactor.JSON(simulation.Result)}, nil
}

// landed returns the steps that a next plan carries over: those with a result. The caller holds the lock.
func (s *Session) landed() []*plan.Step {
	if s.x == nil {
		return nil
	}
	var steps []*plan.Step
	for _, step := range s.x.Steps {
		if step.Result != nil {
			carried := *step
			carried.Carried = true
			steps = append(steps, &carried)
		}
	}
	return steps
}
