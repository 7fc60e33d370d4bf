// Package engine runs one program in one goja runtime: its globals, its event
// loop, and the words for whatever goes wrong. It bounds neither time nor
// memory; the process around it does.
package engine

import (
	_ "embed"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/dop251/goja"
	"github.com/dop251/goja/parser"

	"github.com/mdcp/mdcp/sandbox/internal/fastsort"
	"github.com/mdcp/mdcp/sandbox/internal/globals"
	"github.com/mdcp/mdcp/sandbox/internal/jsonin"
	"github.com/mdcp/mdcp/sandbox/internal/source"
	"github.com/mdcp/mdcp/sandbox/internal/trace"
	"github.com/mdcp/mdcp/sandbox/internal/wire"
)

// maxCallDepth is about what V8 allows.
const maxCallDepth = 10_000

// World is all that a program can see of the outside, but for the clock.
// It is used from one goroutine.
type World interface {
	// Call sends a call, in the form of a [wire.Call] payload, with its trace.
	Call(id uint32, payload, trace []byte)
	// Held returns how long the run's time limit has been stopped in all, once
	// every call so far has been received. It grows while a hold lasts.
	Held() time.Duration
	// Answer returns the next [wire.Answer] or [wire.Throw] frame, or false once
	// the deadline has passed. A zero deadline never passes.
	Answer(deadline time.Time) (wire.Frame, bool)
	// Names lists a mount's tools.
	Names(mount string) []string
	// Log delivers a line at once, so that it outlives the process.
	Log(line string)
}

// Engine is a runtime that is ready for one [Engine.Run].
type Engine struct {
	rt     *goja.Runtime
	world  World
	limits wire.Limits
	random rand.PCG
	tape   trace.Tape
	// patience is when a program that has returned stops waiting for its calls.
	// It has been put off by held.
	patience time.Time
	held     time.Duration

	// Taken before the program could replace them.
	errorClass goja.Value
	trampoline goja.Callable
	reader     *jsonin.Reader

	script  *source.Script
	mounts  []string
	paths   map[*goja.Object]string // what each tool proxy stands for
	target  *goja.Object            // the function behind every tool proxy
	names   map[string][]string     // by mount, once asked
	calls   calls
	timers  timers
	logged  int
	hints   []string
	misused bool // a promise was used as data
	// stopped is why the run must end whatever the program catches.
	stopped error
	// unhandled gives the order of the rejected promises that nothing has looked at.
	unhandled  map[*goja.Promise]int
	rejections int
	// thrownAt places the errors that reject calls, which are made outside the program.
	thrownAt map[*goja.Object][]goja.StackFrame
}

//go:embed prelude.js
var preludeText string

var prelude = sync.OnceValue(func() *goja.Program { return goja.MustCompile("prelude", preludeText, true) })

// New does all the work that does not depend on the program.
func New(world World, limits wire.Limits) *Engine {
	rt := goja.New()
	e := &Engine{
		rt: rt, world: world, limits: limits,
		paths:     map[*goja.Object]string{},
		unhandled: map[*goja.Promise]int{},
		names:     map[string][]string{},
		thrownAt:  map[*goja.Object][]goja.StackFrame{},
		calls:     calls{pending: map[uint32]*call{}},
		timers:    timers{byID: map[int64]*timer{}},
	}
	rt.SetParserOptions(parser.WithDisableSourceMaps) // Else eval would read any file that a comment names.
	rt.SetMaxCallStackSize(maxCallDepth)
	rt.SetTimeSource(e.now)
	rt.SetRandSource(func() float64 { return float64(e.random.Uint64()>>11) / (1 << 53) })
	rt.SetPromiseRejectionTracker(e.trackRejection)
	globals.Install(rt)
	e.reader = jsonin.NewReader(rt)
	check(fastsort.Install(rt, e.reader, func() *source.Script { return e.script }))
	e.errorClass = rt.Get("Error")
	e.trampoline, _ = goja.AssertFunction(must(rt.RunProgram(prelude())))
	e.installConsole()
	e.installTimers()
	e.installBuiltins()
	e.installTools()
	e.watchPromises()
	e.watchRaces()
	return e
}

// must passes on, as goja expects of a native function, an exception thrown by JavaScript.
func must[T any](value T, err error) T {
	check(err)
	return value
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// define adds a native function to an object, hidden from enumeration as built-ins are.
func (e *Engine) define(object *goja.Object, name string, function func(goja.FunctionCall) goja.Value) {
	check(object.DefineDataProperty(name, e.native(name, function), goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
}

// native names a function, which would otherwise show its Go name in a stack.
func (e *Engine) native(name string, function func(goja.FunctionCall) goja.Value) *goja.Object {
	value := e.rt.ToValue(function).ToObject(e.rt)
	check(value.DefineDataProperty("name", e.rt.ToValue(name), goja.FLAG_FALSE, goja.FLAG_TRUE, goja.FLAG_FALSE))
	return value
}

func (e *Engine) setGlobal(name string, value goja.Value) {
	check(e.rt.GlobalObject().DefineDataProperty(name, value, goja.FLAG_TRUE, goja.FLAG_TRUE, goja.FLAG_FALSE))
}

func (e *Engine) newError(message string) *goja.Object {
	return must(e.rt.New(e.errorClass, e.rt.ToValue(message)))
}

// enter runs work as if JavaScript had called it, and then every microtask. All
// Go code that may run the program's code, even a getter, goes through it.
func (e *Engine) enter(work func()) error {
	_, err := e.trampoline(nil, e.native("", func(goja.FunctionCall) goja.Value {
		work()
		return goja.Undefined()
	}))
	if e.stopped != nil {
		return e.stopped
	}
	return err
}

// stop ends the run, past any catch, with an error on the current line.
func (e *Engine) stop(message string) {
	if e.stopped == nil {
		e.stopped = failure(message + e.script.Quote(e.script.Line(e.stack())))
	}
	e.rt.Interrupt(e.stopped)
}

// stack returns enough of the innermost frames to find the program's own.
func (e *Engine) stack() []goja.StackFrame { return e.rt.CaptureCallStack(6, nil) }
