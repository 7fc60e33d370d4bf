package engine

import (
	"fmt"
	"reflect"

	"github.com/dop251/goja"

	"github.com/mdcp/mdcp/sandbox/internal/jsonout"
	"github.com/mdcp/mdcp/sandbox/internal/wire"
)

// maxPending stops a loop that calls without ever awaiting, and so never hears
// that its budget is spent.
const maxPending = 10_000

type call struct {
	tool            string
	stack           []goja.StackFrame
	promise         *goja.Promise
	resolve, reject func(any) error
}

type calls struct {
	lastID  uint32
	pending map[uint32]*call
	// early holds, in their order, the answers that a replay has held back.
	early []wire.Frame
	// unwatched holds calls that were answered before anything awaited them.
	unwatched []*call
	// outlived is set if the program returned with calls in flight.
	outlived bool
	// raced is set once the program has used Promise.race or Promise.any.
	raced bool
}

// onlyLosers reports whether every call in flight may have lost a race.
func (cs *calls) onlyLosers() bool {
	if !cs.raced {
		return false
	}
	for _, c := range cs.pending {
		if !c.awaited() {
			return false
		}
	}
	return true
}

// watchRaces notes the use of the combinators that leave calls behind on purpose.
func (e *Engine) watchRaces() {
	class := e.rt.Get("Promise").ToObject(e.rt)
	for _, name := range []string{"race", "any"} {
		original, _ := goja.AssertFunction(class.Get(name))
		e.define(class, name, func(call goja.FunctionCall) goja.Value {
			e.calls.raced = true
			return must(original(call.This, call.Arguments...))
		})
	}
}

// awaited reports whether the program awaited the call or chained on it. goja
// tracks this for every promise but tells only of rejected ones.
func (c *call) awaited() bool {
	handled := reflect.ValueOf(c.promise).Elem().FieldByName("handled")
	return handled.Kind() != reflect.Bool || handled.Bool()
}

func (e *Engine) call(tool string, args []goja.Value) goja.Value {
	if len(e.calls.pending) >= maxPending {
		e.stop(fmt.Sprintf("over %d calls are in flight at once. Await them in batches, and stay within limits.calls.", maxPending))
	}
	if e.stopped != nil {
		return goja.Undefined()
	}
	c := &call{tool: tool, stack: e.stack()}
	c.promise, c.resolve, c.reject = e.rt.NewPromise()
	var payload []byte
	if thrown := e.rt.Try(func() { payload = e.callPayload(tool, args) }); thrown != nil {
		check(c.reject(thrown.Value()))
		return e.rt.ToValue(c.promise)
	}
	seen, fits := e.traceCall(payload)
	if !fits {
		return goja.Undefined()
	}
	e.calls.lastID++
	e.calls.pending[e.calls.lastID] = c
	e.world.Call(e.calls.lastID, payload, seen)
	return e.rt.ToValue(c.promise)
}

func (e *Engine) callPayload(tool string, args []goja.Value) []byte {
	for len(args) > 0 && goja.IsUndefined(args[len(args)-1]) {
		args = args[:len(args)-1]
	}
	if len(args) > wire.MaxArgs {
		panic(e.rt.NewTypeError("%s was given %d arguments. Pass one object.", tool, len(args)))
	}
	payload, size := wire.AppendField(nil, []byte(tool)), 0
	for _, arg := range args {
		text := e.encode(e.argumentEncoding(tool), arg)
		if size += len(text); size > e.limits.ResultBytes {
			panic(e.rt.NewTypeError("%s: the arguments are over the size limit of %s.", tool, wire.Size(int64(e.limits.ResultBytes))))
		}
		payload = wire.AppendField(payload, text)
	}
	return payload
}

// argumentEncoding refuses NaN and Infinity: as null they would mean something else to the tool.
func (e *Engine) argumentEncoding(tool string) jsonout.Options {
	options := e.encoding(tool + ": args")
	options.NonFinite = func(path, number string) error {
		return fmt.Errorf("%s is %s, which JSON cannot hold. Check the arithmetic or parsing that made it", path, number)
	}
	return options
}

func (e *Engine) settle(frame wire.Frame) {
	c, ok := e.calls.pending[frame.ID]
	if !ok {
		return
	}
	delete(e.calls.pending, frame.ID)
	if !c.awaited() {
		e.calls.unwatched = append(e.calls.unwatched, c)
	}
	switch {
	case frame.Kind == wire.Throw:
		e.rejectCall(c, string(frame.Payload))
	case len(frame.Payload) == 0:
		check(c.resolve(goja.Undefined()))
	default:
		if value, err := e.reader.Read(frame.Payload); err != nil {
			e.rejectCall(c, fmt.Sprintf("%s ran, but its result cannot be read: %v.", c.tool, err))
		} else {
			check(c.resolve(value))
		}
	}
}

func (e *Engine) rejectCall(c *call, message string) {
	reason := e.newError(message)
	e.thrownAt[reason] = c.stack
	check(c.reject(reason))
}
