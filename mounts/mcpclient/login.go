package mcpclient

import (
	"context"
	"errors"
	"net/url"
	"strings"
	"time"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/mounts/mcpclient/internal/oauth"
	"github.com/mdcp/mdcp/mounts/mcpclient/internal/wire"
)

// loginPoll is how often a mount that was refused looks for a new login.
const loginPoll = 2 * time.Second

// Login has the user log in with OAuth, and puts the tokens in storage, which
// must be the one that [Mount.Start] is lent. visit gets the address to open
// in a browser and must not block. Login waits for the user until ctx ends.
func (m *Mount) Login(ctx context.Context, storage mounts.Storage, visit func(address string)) error {
	settings, err := m.dialer.config.loginSettings()
	if err != nil {
		return err
	}
	return oauth.Login(ctx, settings, storage, visit)
}

// Logout removes the login from storage, and reports whether there was one.
// The server is not told.
func (m *Mount) Logout(ctx context.Context, storage mounts.Storage) (bool, error) {
	return oauth.Logout(ctx, storage)
}

// loginSettings fails for a mount that cannot use a login.
func (c Config) loginSettings() (oauth.Settings, error) {
	if c.URL == "" {
		return oauth.Settings{}, errors.New("only a mount with a url can log in; give a command its key in env")
	}
	for name := range c.Headers {
		if strings.EqualFold(name, "Authorization") {
			return oauth.Settings{}, errors.New("the mount has an Authorization header; remove it to use a login")
		}
	}
	if u, err := url.Parse(c.URL); err == nil && u.User != nil {
		return oauth.Settings{}, errors.New("the mount's url holds a user name; remove it to use a login")
	}
	return oauth.Settings{
		Name: c.Name, URL: c.URL, Headers: c.Headers,
		ClientID: c.OAuth.ClientID, ClientSecret: c.OAuth.ClientSecret, Scopes: c.OAuth.Scopes, CallbackPort: c.OAuth.CallbackPort,
	}, nil
}

// noticeLogin connects at once if the mount was refused and the login has
// changed since. It reports whether the mount still waits for one.
func (m *Mount) noticeLogin(ctx context.Context) bool {
	m.mu.Lock()
	failure, tried := m.failure, m.triedLogin
	waits := m.dialer.login != nil && m.dialing == nil && failure != nil && failure.Code == mounts.Auth
	m.mu.Unlock()
	if !waits || m.dialer.login.Stored(ctx) == tried {
		return waits
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.failure == failure {
		m.retryAt = time.Time{}
		m.ensureLocked()
	}
	return false
}

// awaitLogin watches for a login until another attempt to connect takes over,
// so that the tools appear without anybody asking for them.
func (m *Mount) awaitLogin(failure *mounts.Failure) {
	for failure.Code == mounts.Auth && wire.Sleep(m.life, loginPoll) {
		m.mu.Lock()
		latest := m.failure == failure
		m.mu.Unlock()
		if !latest || !m.noticeLogin(m.life) {
			return
		}
	}
}
