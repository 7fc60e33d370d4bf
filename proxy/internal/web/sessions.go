package web

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/mark3labs/mcp-go/server"
)

// sessions holds the sessions of the revisions before 2026-07-28. The transport
// routes cancellations and answers by session, so keeping each session to its
// owner keeps those to their owner too.
type sessions struct {
	most    int  // for each owner, so that none can push out another's
	adopt   bool // take in the sessions of other replicas
	release func(id string)

	mu     sync.Mutex
	owners map[string]map[string]*session
}

type session struct {
	alive context.Context
	end   context.CancelFunc
	used  time.Time
	held  int // by requests and streams
}

// sessionID binds an id to one owner in a way that every replica can check. It
// needs no secret: whatever id a caller makes up is valid for one owner only.
func sessionID(owner, nonce string) string {
	sum := sha256.Sum256([]byte(nonce + "." + owner))
	return fmt.Sprintf("%s.%x", nonce, sum[:16])
}

// find returns the owner's session, or nil, and marks it as used.
func (t *sessions) find(owner, id string) *session {
	nonce, _, _ := strings.Cut(id, ".")
	if id == "" || len(nonce) > 64 || id != sessionID(owner, nonce) {
		return nil
	}
	return t.use(owner, id, t.adopt)
}

func (t *sessions) use(owner, id string, create bool) *session {
	evicted := ""
	t.mu.Lock()
	s := t.owners[owner][id]
	if s == nil && create {
		if len(t.owners[owner]) >= t.most {
			evicted = stalest(t.owners[owner])
			t.remove(owner, evicted)
		}
		if t.owners[owner] == nil {
			t.owners[owner] = map[string]*session{}
		}
		s = &session{}
		s.alive, s.end = context.WithCancel(context.Background())
		t.owners[owner][id] = s
	}
	if s != nil {
		s.used = time.Now()
	}
	t.mu.Unlock()
	if evicted != "" {
		t.release(evicted)
	}
	return s
}

// stalest picks the session longest unused, among the least held.
func stalest(all map[string]*session) (id string) {
	var worst *session
	for key, s := range all {
		if worst == nil || s.held < worst.held || s.held == worst.held && s.used.Before(worst.used) {
			id, worst = key, s
		}
	}
	return id
}

// remove needs the lock.
func (t *sessions) remove(owner, id string) {
	if s := t.owners[owner][id]; s != nil {
		s.end()
		delete(t.owners[owner], id)
	}
}

// hold keeps a session from counting as idle until done is called.
func (t *sessions) hold(s *session) (done func()) {
	add := func(n int) {
		t.mu.Lock()
		defer t.mu.Unlock()
		s.held += n
		s.used = time.Now()
	}
	add(1)
	return func() { add(-1) }
}

// sweep ends the sessions that have been idle since before the given time.
func (t *sessions) sweep(before time.Time) {
	var ended []string
	t.mu.Lock()
	for owner, all := range t.owners {
		for id, s := range all {
			if s.held == 0 && s.used.Before(before) {
				t.remove(owner, id)
				ended = append(ended, id)
			}
		}
	}
	t.mu.Unlock()
	for _, id := range ended {
		t.release(id)
	}
}

func (t *sessions) count() (n int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, all := range t.owners {
		n += len(all)
	}
	return n
}

// ResolveSessionIdManager shows the transport the caller's sessions alone.
func (t *sessions) ResolveSessionIdManager(r *http.Request) server.SessionIdManager { //nolint:revive // the transport's name
	if r == nil {
		return ownSessions{t, ""}
	}
	return ownSessions{t, ownerOf(r)}
}

type ownSessions struct {
	all   *sessions
	owner string
}

func (o ownSessions) Generate() string {
	id := sessionID(o.owner, rand.Text())
	o.all.use(o.owner, id, true)
	return id
}

func (o ownSessions) Validate(id string) (terminated bool, err error) {
	return o.all.find(o.owner, id) == nil, nil
}

func (o ownSessions) Terminate(id string) (notAllowed bool, err error) {
	o.all.mu.Lock()
	defer o.all.mu.Unlock()
	o.all.remove(o.owner, id)
	return false, nil
}
