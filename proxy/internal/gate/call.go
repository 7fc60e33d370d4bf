package gate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/sourcegraph/conc/panics"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/internal/text"
	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/proxy/internal/redact"
	"github.com/mdcp/mdcp/proxy/internal/registry"
	"github.com/mdcp/mdcp/tsgen"
)

// maxSignatureBytes bounds the signature quoted in an error.
const maxSignatureBytes = 1200

// ErrEnded is the failure of a call that was not sent, because its execution had ended.
var ErrEnded = &mounts.Failure{Code: mounts.Timeout, Message: "not sent: the execution ended first"}

// A call is one call on its way through the gate.
type call struct {
	run    *Run
	mount  *registry.Mount
	name   string // as written, without the mount's
	args   []json.RawMessage
	escort Escort

	turn    <-chan struct{} // closed when the call before it is under way; nil if there is none
	release func()          // lets the call after it go

	tool *registry.Tool // once looked up
	step bool
}

func (c *call) do(ctx context.Context) Outcome {
	defer c.release()
	if c.turn != nil {
		<-c.turn
	}
	ctx, cancel := leaveTime(ctx)
	defer cancel()

	var result mounts.Result
	var err error
	if recovered := panics.Try(func() { result, err = c.pass(ctx) }); recovered != nil {
		err = mounts.Failf(mounts.Upstream, "mount %s crashed on this call, which is a bug in it: %v", c.mount.Name, recovered.Value)
	}
	name := c.mount.Name + "." + c.name
	if c.tool != nil {
		name = c.tool.FullName()
	}
	o := c.run.gate.outcome(name, result, err)
	o.Unsent = c.step && errors.Is(err, ErrEnded)
	if err == nil && len(result.Media) == 0 && !c.step {
		c.run.gate.Observed.Observe(c.tool, o.Result.Data)
	}
	return o
}

// leaveTime ends a call a little before its execution, so that a hung upstream
// becomes a failure value while the program can still return what it has.
func leaveTime(ctx context.Context) (context.Context, context.CancelFunc) {
	deadline, ok := ctx.Deadline()
	if !ok {
		return context.WithCancel(ctx)
	}
	return context.WithDeadline(ctx, deadline.Add(-min(time.Until(deadline)/5, 3*time.Second)))
}

func (c *call) pass(ctx context.Context) (mounts.Result, error) {
	if err := c.lookUp(ctx); err != nil {
		return mounts.Result{}, err
	}
	if err := c.checkPolicy(); err != nil {
		return mounts.Result{}, err
	}
	args, hints, err := c.validate()
	if err != nil {
		return mounts.Result{}, c.invalid(err)
	}
	var result mounts.Result
	request := mounts.Call{Tool: c.tool.Name, Args: args, Effect: c.tool.Effect, Scope: c.run.Scope}
	if c.step = c.escort.Admit(c.tool); c.step {
		c.release()
		result, err = c.escort.Step(ctx, c.tool, request, c.share)
	} else {
		result, err = c.share(ctx, request)
	}
	if mistaken, ok := errors.AsType[*mounts.ArgumentError](err); ok {
		return mounts.Result{}, c.invalid(mistaken)
	}
	for i, hint := range hints {
		hints[i] = c.tool.FullName() + ": " + c.run.gate.Redactor.String(hint)
	}
	result.Hints = append(hints, result.Hints...)
	return result, err
}

func (c *call) lookUp(ctx context.Context) error {
	listing, err := c.mount.Listing(ctx)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return ErrEnded
	case errors.Is(err, mounts.ErrStarting):
		return mounts.Failf(mounts.Unavailable, "%s is still starting. Try again in a few seconds", c.mount.Name)
	case err != nil:
		return err
	}
	if c.tool = listing.Find(c.name); c.tool == nil {
		return mistakef(unknownTool, "%v", listing.Unknown(c.name))
	}
	return nil
}

func (c *call) checkPolicy() error {
	name, effect := c.tool.FullName(), c.tool.Effect
	if c.tool.ReadOnlyBars {
		return mistakef(denied, "%s was not called: mdcp is in read-only mode. Use view tools, or tell the user", name)
	}
	if c.tool.Withheld {
		return mistakef(denied, "%s is denied by mounts.%s.tools in the config. Use another tool, or ask the user to allow it", name, c.mount.Spec.Name)
	}
	if c.tool.Locked != "" {
		return mounts.Failf(mounts.Auth, "%s %s. Use another tool, or tell the user", name, c.tool.Locked)
	}
	if c.run.gate.Policy.Rule(effect) == Deny {
		return mistakef(denied, "%s was not called: policy.%s is deny. Use view tools, or ask the user to change the policy", name, effect)
	}
	return nil
}

func (c *call) validate() (args json.RawMessage, hints []string, err error) {
	args = json.RawMessage("{}")
	if len(c.args) > 0 && len(c.args[0]) > 0 && rawjson.Kind(c.args[0]) != jsontext.KindNull {
		args = c.args[0]
	}
	if len(c.args) > 1 || rawjson.Kind(args) != jsontext.KindBeginObject {
		if args = c.named(); args == nil {
			return nil, nil, errors.New("pass one object of named arguments")
		}
	}
	if effect := c.tool.Effect; effect != mounts.View && effect != mounts.Local && bytes.Contains(args, []byte(redact.Mask)) {
		return nil, nil, errors.New("they hold " + redact.Mask + ", and writing that would destroy the secret it stands for. Change only the part without it")
	}
	checked, hints, err := c.tool.Validator().Check(args)
	if err == nil && !bytes.Equal(checked, args) {
		// A null is often a failed look-up, and without its filter a call returns everything.
		for name, value := range rawjson.Members(args) {
			if rawjson.Kind(value) == jsontext.KindNull && rawjson.Get(checked, name) == nil {
				hints = append(hints, text.Clip(name, 80)+" was null, so the call was made without it")
			}
		}
	}
	return checked, hints, err
}

// named gives positional arguments their names, or returns nil if the tool does not take them.
func (c *call) named() json.RawMessage {
	names := slices.Collect(rawjson.Elements(rawjson.Get(c.tool.Input, "x-positional")))
	if len(c.args) > len(names) {
		return nil
	}
	var object rawjson.Object
	for i, arg := range c.args {
		object.Add(rawjson.String(names[i]), arg)
	}
	return object.JSON()
}

func (c *call) invalid(cause error) error {
	signature := strings.TrimSpace(tsgen.Lines([]tsgen.Func{{Name: c.tool.FullName(), Input: c.tool.Input}}))
	return mistakef(invalidArguments, "invalid arguments for %s: %s. Signature: %s",
		c.tool.FullName(), strings.TrimSuffix(cause.Error(), "."), text.Clip(signature, maxSignatureBytes))
}

// send waits for one of the mount's slots and makes the call.
func (c *call) send(ctx context.Context, request mounts.Call) (mounts.Result, error) {
	g, spec := c.run.gate, c.mount.Spec
	if err := g.mounts[c.mount].slots.Acquire(ctx, 1); errors.Is(err, context.DeadlineExceeded) {
		return mounts.Result{}, mounts.Failf(mounts.Timeout,
			"not sent: time ran out behind other calls to %s (limits.concurrency is %d). Make fewer calls", c.mount.Name, g.Concurrency)
	} else if err != nil {
		return mounts.Result{}, ErrEnded
	}
	defer g.mounts[c.mount].slots.Release(1)
	if c.mount.Spec.Name != g.Ordered {
		c.release()
	}

	limited, limit := ctx, "limits.timeout"
	if spec.Timeout > 0 {
		var cancel context.CancelFunc
		limited, cancel = context.WithTimeout(ctx, spec.Timeout)
		defer cancel()
	}
	result, err := spec.Mount.Call(limited, request)
	if err == nil && c.tool.Effect == mounts.Write {
		c.run.noteWrite(c.tool.FullName())
	}
	switch {
	case err != nil && errors.Is(limited.Err(), context.Canceled):
		return mounts.Result{}, c.unanswered("before the execution ended")
	case err != nil && errors.Is(limited.Err(), context.DeadlineExceeded):
		if ctx.Err() == nil {
			limit = fmt.Sprintf("%s (mounts.%s.timeout)", spec.Timeout, spec.Name)
		}
		return mounts.Result{}, c.unanswered("within " + limit)
	case len(result.Data) > mounts.MaxResultBytes:
		return mounts.Result{}, mounts.Failf(mounts.TooLarge, "the result is over %d MiB. Ask for less of it", mounts.MaxResultBytes>>20)
	}
	return g.redacted(c.tool.FullName(), result), err
}

func (c *call) unanswered(when string) error {
	advice := "Ask for less, or try again"
	if c.tool.Effect != mounts.View {
		advice = "It may still have taken effect: check before you repeat it"
	}
	return mounts.Failf(mounts.Timeout, "no answer %s. %s", when, advice)
}
