package mounts

import "sync"

// A Scope lasts for one execution. Mounts keep in it what the calls of one
// program share. The zero value is ready to use.
type Scope struct {
	// Owner names who the execution runs for. Whatever a mount stores or
	// caches for a user must be keyed by it.
	Owner string

	mu     sync.Mutex
	values map[any]any
}

// ScopeValue returns the scope's one value of type T, zero at first. Use an
// unexported T. Calls run in parallel, so T needs its own lock.
func ScopeValue[T any](s *Scope) *T {
	s.mu.Lock()
	defer s.mu.Unlock()
	key := (*T)(nil)
	if v, ok := s.values[key].(*T); ok {
		return v
	}
	if s.values == nil {
		s.values = map[any]any{}
	}
	v := new(T)
	s.values[key] = v
	return v
}
