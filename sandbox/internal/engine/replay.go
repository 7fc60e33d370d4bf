package engine

import (
	"encoding/json"
	"fmt"
	"hash/fnv"
	"slices"
	"time"

	"github.com/mdcp/mdcp/sandbox/internal/trace"
	"github.com/mdcp/mdcp/sandbox/internal/wire"
)

// All that varies between two runs with the same code, seed and answers passes
// through the tape: here, and in turn and finishCalls.

func (e *Engine) misfit(did string) string {
	return fmt.Sprintf("the program does not repeat its recorded run: before call %d it %s, unlike then. It was stopped, so that nothing is done twice.", e.calls.lastID+1, did)
}

// now is the only clock that a program can read.
func (e *Engine) now() time.Time {
	if !e.tape.Replaying() {
		ms := time.Now().UnixMilli()
		e.tape.Record(trace.Event{Kind: trace.Clock, Value: ms})
		return time.UnixMilli(ms)
	}
	event, ok := e.tape.Take(trace.Clock)
	if !ok {
		e.stop(e.misfit("read the clock"))
	}
	return time.UnixMilli(event.Value)
}

func (e *Engine) toolNames(mount string) (names []string) {
	if !e.tape.Replaying() {
		names = e.world.Names(mount)
		text, _ := json.Marshal(names) // Strings always encode.
		e.tape.Record(trace.Event{Kind: trace.Names, Text: text})
	} else if event, ok := e.tape.Take(trace.Names); !ok || json.Unmarshal(event.Text, &names) != nil {
		e.stop(e.misfit("listed the tools of " + mount))
	}
	return names
}

// traceCall returns a call's trace, or false if the call must not be made.
func (e *Engine) traceCall(payload []byte) ([]byte, bool) {
	if e.stopped != nil { // A getter among the arguments may have stopped the run.
		return nil, false
	}
	hash := fnv.New32a()
	_, _ = hash.Write(payload) // It never fails.
	checksum := int64(hash.Sum32())
	if !e.tape.Replaying() {
		return e.tape.Cut(checksum), true
	}
	if event, ok := e.tape.Take(trace.Call); !ok || event.Value != checksum {
		e.stop(e.misfit("chose another tool, arguments or moment for a call"))
	}
	return nil, e.stopped == nil
}

// replayTurn takes the turn that the recorded run took.
func (e *Engine) replayTurn() error {
	if event, ok := e.tape.Take(trace.Timer); ok {
		if t := e.timers.byID[event.Value]; t != nil {
			e.timers.skipped += max(t.due.Sub(e.timers.now()), 0)
			return e.fire(t)
		}
	} else if event, ok := e.tape.Take(trace.Answer); ok {
		if id := uint32(event.Value); e.calls.pending[id] != nil { //nolint:gosec // Any other id is not pending.
			frame := e.answerTo(id)
			return e.enter(func() { e.settle(frame) })
		}
	}
	e.stopped = failure(e.misfit("waited for something else"))
	return e.stopped
}

// answerTo waits for the answer to one call, and holds the others back.
func (e *Engine) answerTo(id uint32) wire.Frame {
	if i := slices.IndexFunc(e.calls.early, func(f wire.Frame) bool { return f.ID == id }); i >= 0 {
		frame := e.calls.early[i]
		e.calls.early = slices.Delete(e.calls.early, i, i+1)
		return frame
	}
	for {
		frame, _ := e.world.Answer(time.Time{})
		if frame.ID == id {
			return frame
		}
		e.calls.early = append(e.calls.early, frame)
	}
}
