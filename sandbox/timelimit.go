package sandbox

import (
	"sync"
	"time"
)

// timeLimit is a run's timer, which stands still while the host holds it.
type timeLimit struct {
	mu    sync.Mutex
	timer *time.Timer
	due   time.Time // had it never been held
	holds int
	since time.Time     // when the present holds began
	held  time.Duration // before since
	ended bool
}

func (l *timeLimit) start(timeout time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.due = time.Now().Add(timeout)
	l.timer.Reset(timeout)
}

func (l *timeLimit) end() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.ended = true
	l.timer.Stop()
}

func (l *timeLimit) hold() (release func()) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.holds++; l.holds == 1 {
		l.since = time.Now()
		l.timer.Stop()
	}
	return sync.OnceFunc(func() {
		l.mu.Lock()
		defer l.mu.Unlock()
		if l.holds == 1 && !l.ended {
			l.held += l.present()
			l.timer.Reset(time.Until(l.due.Add(l.held)))
		}
		l.holds--
	})
}

// present is how long the present holds have lasted. If there are any it is
// above zero, however coarse the clock.
func (l *timeLimit) present() time.Duration {
	if l.holds == 0 {
		return 0
	}
	return time.Since(l.since) + 1
}

func (l *timeLimit) heldFor() time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.held + l.present()
}

func (l *timeLimit) deadline() time.Time { return l.due.Add(l.heldFor()) }
