package defillama

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	"github.com/mdcp/mdcp/mounts"
)

const (
	directoryLife = time.Hour
	// retryAfter is how long a failed fetch is remembered.
	retryAfter   = 10 * time.Second
	fetchTimeout = time.Minute
	listPatience = 1500 * time.Millisecond
)

// A directory keeps one list of names. All callers share one fetch, which goes
// on when they give up, and an old list serves while a new one is fetched.
type directory struct {
	mu      sync.Mutex
	names   *names
	err     error
	expires time.Time
	started time.Time
	fetched chan struct{} // not nil while a fetch runs
}

// get returns the list. With patience above zero it waits no longer than that
// from the start of the fetch, so a silent API delays only the first calls.
func (d *directory) get(ctx context.Context, patience time.Duration, fetch func() (*names, error)) (*names, error) {
	d.mu.Lock()
	if d.fetched == nil && !time.Now().Before(d.expires) {
		d.fetched, d.started = make(chan struct{}), time.Now()
		go d.refresh(fetch)
	}
	fetched, started, ready := d.fetched, d.started, d.names != nil || d.fetched == nil
	d.mu.Unlock()

	if !ready {
		if patience > 0 {
			var cancel context.CancelFunc
			ctx, cancel = context.WithDeadline(ctx, started.Add(patience))
			defer cancel()
		}
		select {
		case <-fetched:
		case <-ctx.Done():
			return nil, mounts.Failf(mounts.Timeout, "DefiLlama's list of names is still loading; try again")
		}
	}
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.names != nil {
		return d.names, nil
	}
	return nil, d.err
}

func (d *directory) refresh(fetch func() (*names, error)) {
	fresh, err := fetch()
	d.mu.Lock()
	defer d.mu.Unlock()
	d.err, d.expires = err, time.Now().Add(retryAfter)
	if err == nil {
		d.names, d.expires = fresh, time.Now().Add(directoryLife)
	}
	close(d.fetched)
	d.fetched = nil
}

// names returns a list. Chains never fail: the built-in ones stand in.
func (m *mount) names(ctx context.Context, l list) (*names, error) {
	switch l {
	case protocolSlugs:
		return m.protocols.get(ctx, 0, m.fetcher("protocol.getProtocols", protocolEntries))
	case stablecoinIDs:
		return m.stablecoins.get(ctx, 0, m.fetcher("stablecoin.getStablecoins", stablecoinEntries))
	default:
		if live, err := m.chains.get(ctx, m.patience, m.fetcher("protocol.getChains", chainEntries)); err == nil {
			return live, nil
		}
		return builtinChains(), nil
	}
}

func (m *mount) fetcher(tool string, slim func(json.RawMessage) ([]entry, error)) func() (*names, error) {
	return func() (*names, error) {
		ctx, cancel := context.WithTimeout(m.life, fetchTimeout)
		defer cancel()
		result, err := m.callEndpoint(ctx, m.table().endpoints[tool], json.RawMessage("{}"))
		if err != nil {
			return nil, err
		}
		entries, err := slim(result.Data)
		if err != nil || len(entries) == 0 {
			return nil, mounts.Failf(mounts.Upstream, "%s did not return a list of names; try again later", tool)
		}
		return &names{entries: entries}, nil
	}
}
