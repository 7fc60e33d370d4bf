package engine

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dop251/goja"

	"github.com/mdcp/mdcp/sandbox/internal/wire"
)

// hintOnce gives a hint about a missing await, unless one was given: the slips
// that follow from one are many, and the remedy is the same.
func (e *Engine) hintOnce(hint string) {
	if !e.misused {
		e.misused = true
		e.hints = append(e.hints, hint)
	}
}

func (e *Engine) hintMisuse(how string) {
	if !e.misused {
		e.hintOnce(fmt.Sprintf("A promise %s%s. Put await before the call that made it.", how, e.onLine(e.stack())))
	}
}

func (e *Engine) onLine(stack []goja.StackFrame) string {
	if line := e.script.Line(stack); line > 0 {
		return fmt.Sprintf(" on line %d", line)
	}
	return ""
}

// watchPromises puts a spy behind Promise.prototype. It sees only reads of
// properties that a promise lacks, which are meant for the promise's value.
func (e *Engine) watchPromises() {
	prototype := e.rt.Get("Promise").ToObject(e.rt).Get("prototype").ToObject(e.rt)
	check(prototype.SetPrototype(e.rt.NewDynamicObject(promiseSpy{e})))
}

type promiseSpy struct{ engine *Engine }

func (s promiseSpy) Get(key string) goja.Value {
	switch key {
	case "toJSON", "toString", "valueOf":
		s.engine.hintMisuse("was used as data")
	default:
		s.engine.hintMisuse("had ." + wire.Clip(key, 40) + " read")
	}
	return nil
}

func (promiseSpy) Set(string, goja.Value) bool { return false }
func (promiseSpy) Has(string) bool             { return false }
func (promiseSpy) Delete(string) bool          { return true }
func (promiseSpy) Keys() []string              { return nil }

func (e *Engine) hintAtEnd(result []byte, err error) {
	var pending []*call
	for _, id := range slices.Sorted(maps.Keys(e.calls.pending)) {
		pending = append(pending, e.calls.pending[id])
	}
	ignored := slices.DeleteFunc(slices.Concat(e.calls.unwatched, pending), (*call).awaited)
	// A program that failed may have been about to await its other calls, but
	// not if it never awaited any.
	if len(ignored) > 0 && (err == nil || len(ignored) == int(e.calls.lastID)) {
		e.hintOnce(fmt.Sprintf("%s%s was not awaited. Put await before it.", ignored[0].tool, e.onLine(ignored[0].stack)))
	}
	if len(pending) > 0 {
		e.hints = append(e.hints, fmt.Sprintf("The run ended with calls in flight, which were cancelled and may or may not have taken effect: %s.", toolNames(pending)))
	} else if e.calls.outlived {
		e.hintOnce("The program returned with calls in flight, which were waited for. Await them: use for…of or Promise.all, not forEach.")
	}
	if err != nil {
		return
	}
	if e.timers.Len() > 0 && (result == nil || e.calls.lastID == 0) {
		e.hints = append(e.hints, "Timers still pending at the end were dropped. To pause, use await sleep(ms).")
	}
	if result == nil && e.logged == 0 {
		e.hints = append(e.hints, "The program returned nothing. End it with return and the value that you want to see.")
	}
}

func toolNames(calls []*call) string {
	var names []string
	for _, c := range calls {
		names = append(names, c.tool)
	}
	slices.Sort(names)
	return wire.Clip(strings.Join(slices.Compact(names), ", "), 300)
}
