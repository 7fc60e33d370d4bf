package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dop251/goja"

	"github.com/mdcp/mdcp/sandbox/internal/jsonout"
	"github.com/mdcp/mdcp/sandbox/internal/source"
	"github.com/mdcp/mdcp/sandbox/internal/trace"
	"github.com/mdcp/mdcp/sandbox/internal/wire"
)

// raceGrace is how long the losers of a race may delay the result.
const raceGrace = 200 * time.Millisecond

// holdPoll is the least time between two asks whether the run is held.
const holdPoll = 20 * time.Millisecond

// Program is what [Engine.Run] runs. Its Replay has passed [trace.Check].
type Program struct {
	Code   string
	Mounts []string
	Seed   uint64
	Replay []byte
}

// Run runs a program to its end and returns its result as JSON, nil for undefined.
func (e *Engine) Run(program Program) ([]byte, wire.Report) {
	// Calls that the program abandoned get most of the time, but must not cost it its result.
	e.patience = time.Now().Add(e.limits.Timeout - min(e.limits.Timeout/5, time.Second))
	var err error
	if e.script, err = source.Compile(program.Code); err != nil {
		return nil, wire.Report{Error: err.Error()}
	}
	e.random.Seed(program.Seed, program.Seed)
	e.tape.Load(program.Replay)
	e.installMounts(program.Mounts)
	result, err := e.run()
	report := wire.Report{}
	if err != nil {
		report.Error = e.describe(err)
	}
	if e.tape.Replaying() && e.stopped == nil {
		return nil, wire.Report{Error: strings.TrimSpace(e.misfit("ended") + " " + report.Error)}
	}
	e.hintAtEnd(result, err)
	report.Hints = e.hints
	return result, report
}

func (e *Engine) run() ([]byte, error) {
	value, err := e.evaluate()
	if err != nil {
		return nil, err
	}
	if err := e.finishCalls(); err != nil {
		return nil, err
	}
	result, err := e.encodeResult(value)
	if err != nil {
		return nil, err
	}
	return result, e.firstUnhandled()
}

// evaluate runs the body, and then the entry point if the body yields one.
func (e *Engine) evaluate() (goja.Value, error) {
	body, err := e.rt.RunProgram(e.script.Program)
	if err != nil {
		return nil, err
	}
	value, err := e.invoke(body, false)
	if err != nil {
		return nil, err
	}
	if _, ok := goja.AssertFunction(value); ok && e.label(value.ToObject(e.rt)) == "" {
		return e.invoke(value, true)
	}
	return value, nil
}

func (e *Engine) invoke(function goja.Value, isEntry bool) (value goja.Value, err error) {
	callable, _ := goja.AssertFunction(function)
	err = e.enter(func() {
		var args []goja.Value
		if isEntry {
			args = e.entryArguments(function)
		}
		value = must(callable(goja.Undefined(), args...))
	})
	if promise := jsonout.AsPromise(value); err == nil && promise != nil {
		return e.await(promise)
	}
	return value, err
}

// entryArguments gives a parameter the mount that it is named after. One with
// another name, or a pattern, gets an object of every mount.
func (e *Engine) entryArguments(function goja.Value) []goja.Value {
	everything := e.rt.NewObject()
	names := slices.Concat(e.mounts, []string{"tools", "console", "sleep", "jq"})
	for _, name := range names {
		check(everything.Set(name, e.rt.Get(name)))
	}
	var args []goja.Value
	for _, parameter := range source.Parameters(function.String()) {
		switch original := source.Unrenamed(parameter.Name); {
		case slices.Contains(names, parameter.Name):
			args = append(args, everything.Get(parameter.Name))
		case slices.Contains(names, original):
			args = append(args, everything.Get(original))
		case parameter.HasDefault && (parameter.Name != "" || len(args) > 0):
			args = append(args, goja.Undefined())
		default:
			args = append(args, everything)
		}
	}
	return args
}

// await turns the loop until promise settles.
func (e *Engine) await(promise *goja.Promise) (goja.Value, error) {
	for promise.State() == goja.PromiseStatePending {
		if len(e.calls.pending) == 0 && e.timers.Len() == 0 {
			if err := e.firstUnhandled(); err != nil {
				return nil, err
			}
			return nil, failure("the program awaits a promise that never settles: no call or timer is pending. Make sure that every new Promise calls resolve or reject.")
		}
		if err := e.turn(time.Time{}); err != nil {
			return nil, err
		}
	}
	if promise.State() == goja.PromiseStateRejected {
		return nil, rejection{reason: promise.Result()}
	}
	return promise.Result(), nil
}

// finishCalls waits for calls in flight, so that a forgotten await loses no write.
// The losers of a race get only raceGrace. Neither wait ends while the run is held.
func (e *Engine) finishCalls() error {
	e.calls.outlived = e.calls.outlived || len(e.calls.pending) > 0 && !e.calls.onlyLosers()
	grace, soonest := time.Now().Add(raceGrace), time.Time{}
	for len(e.calls.pending) > 0 {
		if e.tape.Replaying() {
			if _, gaveUp := e.tape.Take(trace.GiveUp); gaveUp {
				return nil
			}
			if err := e.replayTurn(); err != nil {
				return err
			}
			grace = time.Now().Add(raceGrace)
			continue
		}
		deadline := e.patience
		if grace.Before(deadline) && e.calls.onlyLosers() {
			deadline = grace
		}
		if deadline.Before(soonest) {
			deadline = soonest
		}
		if time.Now().Before(deadline) {
			if err := e.turn(deadline); err != nil {
				return err
			}
			continue
		}
		held := e.world.Held()
		if held == e.held {
			e.tape.Record(trace.Event{Kind: trace.GiveUp})
			return nil
		}
		e.patience, e.held = e.patience.Add(held-e.held), held
		grace, soonest = time.Now().Add(raceGrace), time.Now().Add(holdPoll)
	}
	return nil
}

// encodeResult awaits any promises inside value. Each pass may uncover more.
func (e *Engine) encodeResult(value goja.Value) ([]byte, error) {
	for {
		result, unfulfilled, err := e.encodeOnce(value)
		if err != nil || len(unfulfilled) == 0 {
			return result, err
		}
		for _, promise := range unfulfilled {
			if _, err := e.await(promise); err != nil {
				return nil, err
			}
		}
		if err := e.finishCalls(); err != nil {
			return nil, err
		}
	}
}

func (e *Engine) encodeOnce(value goja.Value) (result []byte, unfulfilled []*goja.Promise, err error) {
	options := e.encoding("result")
	options.Await = func(promise *goja.Promise) goja.Value {
		e.hintOnce("The result held promises, which were awaited for you. Add await, or Promise.all for an array.")
		if promise.State() == goja.PromiseStateFulfilled {
			return promise.Result()
		}
		unfulfilled = append(unfulfilled, promise)
		return goja.Null()
	}
	var nulled string
	options.NonFinite = func(path, number string) error {
		if nulled == "" {
			nulled = fmt.Sprintf("%s was %s. NaN and Infinity are shown as null: check the arithmetic or parsing.", path, number)
		}
		return nil
	}
	if thrown := e.enter(func() { result, err = jsonout.Encode(e.rt, value, options) }); thrown != nil {
		return nil, nil, thrown
	}
	if err != nil {
		return nil, nil, failure(e.encodingProblem("result", err))
	}
	if nulled != "" && len(unfulfilled) == 0 {
		e.hints = append(e.hints, nulled)
	}
	if len(result) == 0 {
		result = nil
	}
	return result, unfulfilled, nil
}

func (e *Engine) encoding(root string) jsonout.Options {
	return jsonout.Options{Root: root, MaxBytes: e.limits.ResultBytes, Label: e.label}
}

func (e *Engine) encodingProblem(root string, err error) string {
	if errors.Is(err, jsonout.ErrTooLarge) {
		return fmt.Sprintf("%s is over the size limit of %s. Filter, slice or summarise it first.", root, wire.Size(int64(e.limits.ResultBytes)))
	}
	return err.Error() + "."
}

// encode writes a value for a call or a filter, or throws.
func (e *Engine) encode(options jsonout.Options, value goja.Value) []byte {
	text, err := jsonout.Encode(e.rt, value, options)
	if err != nil {
		panic(e.rt.NewTypeError("%s", e.encodingProblem(options.Root, err)))
	}
	if len(text) == 0 {
		return []byte("null")
	}
	return text
}
