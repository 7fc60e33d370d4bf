// Package oauth logs a user in to a remote MCP server, and keeps the login fresh.
package oauth

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/mdcp/mdcp/internal/text"
	"github.com/mdcp/mdcp/mounts"
)

const (
	storageKey   = "oauth"
	grantVersion = 1
	requestLimit = 20 * time.Second
)

// Settings describe one mount's server, and the client that logs in to it.
type Settings struct {
	Name, URL              string
	Headers                map[string]string
	ClientID, ClientSecret string
	Scopes                 []string
	CallbackPort           int
}

// command is what the user runs to log in.
func (s Settings) command() string { return "`mdcp login " + cmp.Or(s.Name, "MOUNT") + "`" }

// server identifies the URL without keeping a key that it may hold.
func (s Settings) server() string { return fmt.Sprintf("%x", sha256.Sum256([]byte(s.URL))) }

// A grant is a stored login. The zero value is none.
type grant struct {
	Version  int    `json:"version"`
	Server   string `json:"server"`
	Resource string `json:"resource"`
	TokenURL string `json:"token_url"`
	ClientID string `json:"client_id"`
	// ClientSecret comes from a registration. A configured one is not stored.
	ClientSecret string `json:"client_secret,omitempty"`
	BasicAuth    bool   `json:"basic_auth,omitempty"`
	Access       string `json:"access_token"`
	Refresh      string `json:"refresh_token,omitempty"`
	// RenewAt is a little before Expiry. Both are zero if the server gave no lifetime.
	RenewAt time.Time `json:"renew_at,omitzero"`
	Expiry  time.Time `json:"expiry,omitzero"`
}

func passed(t time.Time) bool { return !t.IsZero() && time.Now().After(t) }

// load returns the stored login, or none if it was made for another URL.
func (s Settings) load(ctx context.Context, storage mounts.Storage) (grant, error) {
	data, err := storage.Get(ctx, storageKey)
	if err != nil {
		return grant{}, mounts.Failf(mounts.Unavailable, "cannot read the login: %v", err)
	} else if data == nil {
		return grant{}, nil
	}
	var g grant
	err = json.Unmarshal(data, &g)
	switch {
	case g.Version > grantVersion:
		return grant{}, mounts.Failf(mounts.Auth, "the login was stored by a newer mdcp; upgrade, or run %s", s.command())
	case err != nil:
		return grant{}, mounts.Failf(mounts.Auth, "the stored login is damaged; run %s", s.command())
	case g.Server != s.server():
		return grant{}, nil
	}
	return g, nil
}

func (g grant) save(ctx context.Context, storage mounts.Storage) error {
	data, err := json.Marshal(g) //nolint:gosec // storing the tokens is the point
	if err != nil {
		return err
	}
	return storage.Put(ctx, storageKey, data)
}

// redeem trades a code or a refresh token for tokens, and returns g with them.
func (s Settings) redeem(ctx context.Context, g grant, params url.Values) (grant, error) {
	params.Set("resource", g.Resource)
	// Of x/oauth2's flows, only this one lets a refresh name its resource.
	config := clientcredentials.Config{
		ClientID: g.ClientID, ClientSecret: g.ClientSecret, TokenURL: g.TokenURL,
		EndpointParams: params, AuthStyle: oauth2.AuthStyleInParams,
	}
	if g.ClientID == s.ClientID {
		config.ClientSecret = s.ClientSecret
	}
	if g.BasicAuth {
		config.AuthStyle = oauth2.AuthStyleInHeader
	}
	token, err := config.Token(context.WithValue(ctx, oauth2.HTTPClient, newClient()))
	if err != nil {
		return g, err
	}
	g.Access, g.Refresh = token.AccessToken, cmp.Or(token.RefreshToken, g.Refresh)
	g.Expiry, g.RenewAt = token.Expiry, time.Time{}
	if !g.Expiry.IsZero() {
		g.RenewAt = g.Expiry.Add(-min(time.Until(g.Expiry)/4, time.Minute))
	}
	return g, nil
}

// explain words an error without the URL or the body, which may hold secrets.
func explain(err error) string {
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		switch code := refusal.ErrorCode; code {
		case "invalid_request", "invalid_client", "invalid_grant", "invalid_scope", "invalid_target", "unauthorized_client", "unsupported_grant_type":
			return code
		}
		return fmt.Sprintf("HTTP %d", refusal.Response.StatusCode)
	}
	if quoting, ok := errors.AsType[*url.Error](err); ok {
		err = quoting.Err
	}
	return text.Printable(err.Error())
}

// newClient returns a client that follows no redirect, so that a secret goes only where it was sent.
func newClient() *http.Client {
	return &http.Client{
		Timeout:       requestLimit,
		Transport:     &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}
