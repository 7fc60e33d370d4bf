package wire

import (
	"context"
	"errors"
	"net/http"
	"net/url"

	"github.com/mdcp/mdcp/mounts"
)

// A Login supplies bearer tokens. An empty token means that there is no login.
type Login interface {
	Token(ctx context.Context) (string, error)
	// Renew returns a token to use in place of one that was refused.
	Renew(ctx context.Context, spent string) (string, error)
	// Scrub removes the tokens from what a server wrote.
	Scrub(data []byte) []byte
	// Advice says how to log in.
	Advice() string
}

// do sends a request, and after a 401 once more with a renewed token. It
// returns a response of any status.
func (e *Endpoint) do(ctx context.Context, method string, u *url.URL, header http.Header, body []byte) (*http.Response, *Error) {
	if e.Login == nil {
		return e.send(ctx, method, u, header, body, "")
	}
	token, err := e.Login.Token(ctx)
	if err != nil {
		return nil, loginError(err)
	}
	response, failure := e.send(ctx, method, u, header, body, token)
	if failure != nil || response.StatusCode != http.StatusUnauthorized || !e.trusts(response.Request.URL) {
		return response, failure
	}
	if token, err = e.Login.Renew(ctx, token); err == nil && token == "" {
		return response, nil
	}
	closeBody(response)
	if err != nil {
		return nil, loginError(err)
	}
	return e.send(ctx, method, u, header, body, token)
}

func loginError(err error) *Error {
	if failure, ok := errors.AsType[*mounts.Failure](err); ok && failure.Code == mounts.Auth {
		return errorf(mounts.Auth, "%v", err)
	}
	return errorf(mounts.Unavailable, "%v", err).unsent()
}

// authAdvice is the remedy for a 401 or a 403.
func (e *Endpoint) authAdvice() string {
	const key = "check the key in the mount's headers"
	if e.Login == nil {
		return key
	}
	return e.Login.Advice() + ", or " + key
}
