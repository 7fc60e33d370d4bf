package gate

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/internal/text"
	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/proxy/internal/redact"
)

// The codes of a caller's mistakes. A program has these thrown at it, where it
// gets the codes of [mounts.Failure] as values.
const (
	unknownTool      = "unknown_tool"
	invalidArguments = "invalid_arguments"
	denied           = "denied"
	budgetSpent      = "budget"
)

// maxErrorBytes bounds the message of one call.
const maxErrorBytes = 3000

// An Outcome is how one call ended.
type Outcome struct {
	// Tool is the printed name, or the name as written if it is unknown.
	Tool   string
	Result mounts.Result
	// Code and Error are empty on success.
	Code, Error string
	// Mistake is set when the caller is at fault, not the upstream.
	Mistake bool
	// Unsent is set for a step that was stopped: the reply tells of it elsewhere.
	Unsent bool
}

// Status is the call's status in the log.
func (o Outcome) Status() string {
	if o.Code == "" {
		return "ok"
	}
	return o.Code
}

// FailureValue returns the value by which a program learns of a failure.
func (o Outcome) FailureValue() json.RawMessage {
	return new(rawjson.Object).
		Add("ok", []byte("false")).
		Add("error", rawjson.Quote(o.Error)).
		Add("code", rawjson.Quote(o.Code)).
		Add("tool", rawjson.Quote(o.Tool)).JSON()
}

// A mistake is an error of the caller's.
type mistake struct{ code, message string }

func (m *mistake) Error() string { return m.message }

func mistakef(code, format string, args ...any) error {
	return &mistake{code, fmt.Sprintf(format, args...)}
}

// redacted takes the secrets out of a result. It runs before the cache, so a
// large result is searched once.
func (g *Gate) redacted(tool string, raw mounts.Result) mounts.Result {
	result := mounts.Result{Data: g.Redactor.JSON(raw.Data), Media: raw.Media}
	if !bytes.Equal(result.Data, raw.Data) {
		result.Hints = []string{tool + ": a configured secret in the result was replaced by " + redact.Mask}
	}
	if len(result.Data) == 0 {
		result.Data = json.RawMessage("null")
	}
	for _, hint := range raw.Hints {
		result.Hints = append(result.Hints, g.Redactor.String(hint))
	}
	return result
}

// Failed returns the outcome of a call that ends in an error.
func (g *Gate) Failed(tool string, err error) Outcome { return g.outcome(tool, mounts.Result{}, err) }

// outcome classes a call's error, and takes the secrets out of it.
func (g *Gate) outcome(tool string, result mounts.Result, err error) Outcome {
	o := Outcome{Tool: text.Clip(g.Redactor.String(tool), 200)}
	if err == nil {
		o.Result = result
		return o
	}
	o.Code, o.Error = string(mounts.Upstream), text.Clip(g.Redactor.String(err.Error()), maxErrorBytes)
	if m, ok := errors.AsType[*mistake](err); ok {
		o.Code, o.Mistake = m.code, true
	} else if failure, ok := errors.AsType[*mounts.Failure](err); ok && failure.Code != "" {
		o.Code = string(failure.Code)
	}
	return o
}
