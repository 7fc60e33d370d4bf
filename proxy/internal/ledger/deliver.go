package ledger

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/proxy/internal/gate"
	"github.com/mdcp/mdcp/proxy/internal/plan"
	"github.com/mdcp/mdcp/proxy/internal/registry"
	"github.com/mdcp/mdcp/proxy/internal/reply"
	"github.com/mdcp/mdcp/proxy/internal/store"
)

const (
	// upstreamWait bounds a step that an upstream sends. It is long, because
	// giving up leaves the outcome unknown.
	upstreamWait = 5 * time.Minute
	// A transaction is looked up often at first, for a fast chain, and then once a second.
	firstPoll, lastPoll = 2 * time.Millisecond, time.Second
	// resendAfter spaces out the sending of a transaction that the network has not seen.
	resendAfter = time.Second
)

// A delivery is one gated call on its way to a plan or to its mount.
type delivery struct {
	*Session
	ticket *ticket
	tool   *registry.Tool
	call   mounts.Call
	send   gate.Sender
	intent mounts.Intent
	step   *plan.Step // the approved step that the call has taken
}

func signer(tool *registry.Tool) (mounts.Signer, bool) {
	s, ok := tool.Mount.Spec.Mount.(mounts.Signer)
	return s, ok && tool.Declared == mounts.Chain
}

// deliver sends what is left of a step.
func (d *delivery) deliver() (mounts.Result, error) {
	terms := d.step.Terms
	d.call.Terms = &terms
	s, ok := signer(d.tool)
	if !ok {
		return d.callUpstream()
	}
	for d.step.Progress != plan.Landed {
		if err := d.signNext(s); err != nil {
			return mounts.Result{}, err
		}
		if err := d.follow(s, d.step, true); err != nil {
			return mounts.Result{}, err
		}
	}
	return mounts.Result{Data: d.step.Result}, nil
}

// signNext signs the step's next transaction and makes it durable.
func (d *delivery) signNext(s mounts.Signer) error {
	ctx, cancel := context.WithTimeout(d.work, mountWait)
	defer cancel()
	if len(d.step.Parts) > 0 && time.Now().After(d.x.Expires) {
		return d.conclude(d.step, plan.Failed, fmt.Errorf("the plan expired after %d of the transactions of %s had landed. Execute again for a fresh plan", len(d.step.Parts), d.step.Tool))
	}
	signed, err := s.Sign(ctx, d.call, d.step.Parts)
	if err == nil {
		return d.begin(&signed)
	}
	final := !transient(err)
	if len(d.step.Parts) == 0 {
		return d.stop(final, fmt.Errorf("%s was not sent: %w", d.step.Tool, err))
	}
	err = fmt.Errorf("%s stopped after %d of its transactions had landed: %w", d.step.Tool, len(d.step.Parts), err)
	if final {
		return d.conclude(d.step, plan.Failed, err)
	}
	return d.stop(false, err)
}

// begin records that the step is being sent, with its next transaction if mdcp
// signs. Nothing may be sent unless it returns nil.
func (d *delivery) begin(signed *mounts.Signed) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	before, rule := *d.step, keepState
	if d.work.Err() != nil || (before.Progress == plan.Planned && d.program.Err() != nil) {
		return gate.ErrEnded
	}
	if before.Progress == plan.Planned {
		if !before.Free {
			rule = verifyState
		}
		d.step.Progress, d.step.SentAt, d.step.SentAmount = plan.Sending, time.Now(), d.intent.Amount
		d.step.Call, d.step.CallHash = d.ticket.number, d.ticket.hash
	}
	if signed != nil {
		d.step.Parts = append(d.step.Parts, *signed)
	}
	if err := d.checkpoint(rule); err != nil {
		*d.step = before
		_, final := errors.AsType[store.Refusal](err)
		return d.stopLocked(final, fmt.Errorf("%s was not sent: %w", d.step.Tool, err))
	}
	return nil
}

// follow sees a step's latest transaction through to its end, sending the same
// bytes for as long as the network has not seen them.
func (s *Session) follow(signer mounts.Signer, step *plan.Step, fresh bool) error {
	tx := step.Parts[len(step.Parts)-1]
	var sent time.Time
	var trouble, refusal error
	receipt := mounts.Receipt{Fate: mounts.Waiting}
	if fresh {
		receipt.Fate = mounts.Unseen
	}
	for wait := firstPoll; ; wait = min(wait*3/2, lastPoll) {
		ctx, cancel := context.WithTimeout(s.work, mountWait)
		if receipt.Fate == mounts.Unseen && time.Since(sent) > resendAfter {
			trouble, sent = signer.Send(ctx, tx), time.Now()
			refusal = trouble
		}
		var err error
		if receipt, err = signer.LookUp(ctx, tx); err != nil {
			receipt = mounts.Receipt{Fate: mounts.Unseen}
			if s.work.Err() == nil {
				trouble = err
			}
		}
		cancel()
		switch receipt.Fate {
		case mounts.Landed:
			return s.landPart(step, receipt.Result)
		case mounts.Failed:
			if refusal != nil {
				receipt.Reason += " (when it was last sent: " + refusal.Error() + ")"
			}
			return s.conclude(step, plan.Failed, fmt.Errorf("%s failed in transaction %s: %s. Nothing after it was sent", step.Tool, tx.ID, receipt.Reason))
		case mounts.Waiting:
			trouble = nil
		case mounts.Unseen:
		}
		s.mu.Lock()
		s.trouble = trouble
		s.mu.Unlock()
		select {
		case <-time.After(wait):
		case <-s.work.Done():
			return s.stop(false, s.work.Err())
		}
	}
}

// landPart records that a step's latest transaction has landed, and with its
// last one the step itself.
func (s *Session) landPart(step *plan.Step, result json.RawMessage) error {
	if step.Parts[len(step.Parts)-1].Last {
		return s.land(step, result)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	step.PartsLanded = len(step.Parts) // stored with the next part; until then it is only looked up again
	return nil
}

// land records a step's landing together with the state written before it.
func (s *Session) land(step *plan.Step, result json.RawMessage) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !rawjson.Valid(result) {
		result = json.RawMessage("null")
	}
	step.Progress, step.PartsLanded, step.Result = plan.Landed, len(step.Parts), s.ledger.Gate.Redactor.JSON(result)
	if err := s.checkpoint(commitState); err != nil {
		return s.stopLocked(false, fmt.Errorf("%s landed, and that could not be recorded: %w", step.Tool, err))
	}
	return nil
}

// conclude ends the run on a step that failed, or whose outcome is unknown. The
// end of the execution stores it.
func (s *Session) conclude(step *plan.Step, progress plan.Progress, err error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	step.Progress = progress
	return s.stopLocked(true, err)
}

// callUpstream sends a step whose sending mdcp cannot see. It is called once,
// and is not cut off by a caller who leaves.
func (d *delivery) callUpstream() (mounts.Result, error) {
	if err := d.begin(nil); err != nil {
		return mounts.Result{}, err
	}
	ctx, cancel := context.WithTimeout(d.ledger.Life, upstreamWait)
	defer cancel()
	result, err := d.send(ctx, d.call)
	if err == nil {
		return result, d.land(d.step, reply.WithMedia(result.Data, result.Media))
	}
	failure, _ := errors.AsType[*mounts.Failure](err)
	_, mistake := errors.AsType[*mounts.ArgumentError](err)
	switch {
	case mistake || errors.Is(err, gate.ErrEnded):
		return result, d.conclude(d.step, plan.Planned, fmt.Errorf("%s was not sent: %w", d.step.Tool, err))
	case d.step.Free:
		return result, cmp.Or(d.passOver(d.step, err), err)
	case failure != nil && (failure.Code == mounts.Auth || failure.Code == mounts.RateLimited),
		failure != nil && failure.Code == mounts.Upstream && d.step.Effect != mounts.Chain:
		return result, d.conclude(d.step, plan.Failed, fmt.Errorf("%s failed, and nothing after it was sent: %w", d.step.Tool, err))
	}
	// An error does not show that nothing was sent: "timed out waiting for the receipt" is one.
	return result, d.conclude(d.step, plan.Unknown, d.unknown(d.step, err))
}

// passOver records the failure of a write that needed no approval. The program
// gets it as a value and goes on, as it would without a plan, so that a failed
// notice cannot keep it from saving that it has paid.
func (s *Session) passOver(step *plan.Step, cause error) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	step.Progress, step.Result = plan.Failed, s.ledger.Gate.Failed(step.Tool, cause).FailureValue()
	if err := s.checkpoint(keepState); err != nil {
		return s.stopLocked(false, err)
	}
	return nil
}

func (s *Session) unknown(step *plan.Step, cause error) error {
	return fmt.Errorf("the outcome of %s is unknown (%w). It will not be sent again, and nothing after it was. The user must find out, and run mdcp settle %s",
		step.Tool, cause, s.x.ID)
}
