package haiku

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
)

const (
	quoteLife     = 5 * time.Minute // the server's own
	maxQuotes     = 1024
	maxQuoteBytes = 16 << 20 // of all the quotes together
)

// A book holds the latest quotes, oldest first. It outlives an execution,
// because direct tools quote in one and execute in another.
type book struct {
	mu      sync.Mutex
	entries []entry
	bytes   int
}

// An entry is one call of haiku_get_quote.
type entry struct {
	owner, id   string
	asked       time.Time
	args, reply json.RawMessage
}

func (e entry) size() int     { return len(e.args) + len(e.reply) }
func (e entry) expired() bool { return time.Since(e.asked) >= quoteLife }

func (b *book) add(e entry) {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.entries, b.bytes = append(b.entries, e), b.bytes+e.size()
	for len(b.entries) > 0 && (len(b.entries) > maxQuotes || b.bytes > maxQuoteBytes || b.entries[0].expired()) {
		b.bytes -= b.entries[0].size()
		b.entries[0] = entry{}
		b.entries = b.entries[1:]
	}
}

// find returns the newest entry with an id, as the server would.
func (b *book) find(owner, id string) (entry, bool) {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, e := range slices.Backward(b.entries) {
		if e.id == id {
			return e, e.owner == owner && !e.expired()
		}
	}
	return entry{}, false
}

func owner(call mounts.Call) string {
	if call.Scope == nil {
		return ""
	}
	return call.Scope.Owner
}

// quote passes a call of haiku_get_quote on, and remembers it.
func (m *mount) quote(ctx context.Context, call mounts.Call) (mounts.Result, error) {
	asked := time.Now()
	result, err := m.Inner.Call(ctx, call)
	if id := rawjson.String(rawjson.Get(result.Data, "quoteId")); err == nil && id != "" {
		m.quotes.add(entry{owner(call), id, asked, bytes.Clone(call.Args), bytes.Clone(result.Data)})
	}
	return result, err
}
