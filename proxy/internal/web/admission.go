package web

import (
	"context"
	"sync"
	"time"
)

// An admission lets a number of requests run, and a few more wait briefly.
type admission struct {
	places chan struct{}
	most   int // running and waiting
	wait   time.Duration
	empty  chan struct{} // closed once it is shut and all have left

	mu     sync.Mutex
	inside int
	shut   bool
}

func newAdmission(running, queued int, wait time.Duration) *admission {
	return &admission{places: make(chan struct{}, running), most: running + queued, wait: wait, empty: make(chan struct{})}
}

// enter reports whether the caller got a place. If so, it must leave.
func (a *admission) enter(ctx context.Context) bool {
	a.mu.Lock()
	if a.shut || a.inside == a.most {
		a.mu.Unlock()
		return false
	}
	a.inside++
	a.mu.Unlock()
	select {
	case a.places <- struct{}{}:
		return true
	default:
	}
	select {
	case a.places <- struct{}{}:
		return true
	case <-time.After(a.wait):
	case <-ctx.Done():
	}
	a.exit()
	return false
}

func (a *admission) leave() {
	<-a.places
	a.exit()
}

func (a *admission) exit() {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.inside--; a.shut && a.inside == 0 {
		close(a.empty)
	}
}

// close refuses newcomers. The channel closes when the rest have left. Call it once.
func (a *admission) close() <-chan struct{} {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.shut = true; a.inside == 0 {
		close(a.empty)
	}
	return a.empty
}

func (a *admission) closed() bool {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.shut
}

// load counts the requests that run or wait.
func (a *admission) load() int {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.inside
}
