package wire

import (
	"fmt"

	"github.com/mdcp/mdcp/mounts"
)

// An Error is a request that got no JSON-RPC answer.
type Error struct {
	Code    mounts.Code
	Message string
	// Status is the HTTP status, if there was one.
	Status int
	// Unsent is set when the server certainly did not act on the request, and
	// a new connection might do better.
	Unsent bool
	// Broken is set when the network failed after the request may have left.
	Broken bool
}

func (e *Error) Error() string { return e.Message }

func errorf(code mounts.Code, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) unsent() *Error {
	unsent := *e
	unsent.Unsent = true
	return &unsent
}

// TooLarge returns the error for a result over the size limit.
func TooLarge() *Error {
	return errorf(mounts.TooLarge, "the result is over %d MiB; ask for less, with a filter or a page size", mounts.MaxResultBytes>>20)
}

func garbled() *Error {
	return errorf(mounts.Upstream, "the server's response is not valid JSON; the call may have run")
}

// An RPCError is a server's JSON-RPC error.
type RPCError struct {
	Code    int
	Message string
	// Data is raw JSON, or nil.
	Data []byte
}

func (e *RPCError) Error() string {
	text := fmt.Sprintf("%s (JSON-RPC %d)", e.Message, e.Code)
	if present(e.Data) {
		text += " " + string(e.Data)
	}
	return text
}
