package web

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"
)

// maxSeries bounds the label sets of calls. Later ones are counted as "other".
const maxSeries = 1000

// bounds are the histogram's buckets, in seconds.
var bounds = [...]float64{0.001, 0.005, 0.025, 0.1, 0.5, 2.5, 10, 60}

// Metrics counts calls and responses. It is safe for concurrent use.
type Metrics struct {
	mu        sync.Mutex
	calls     map[series]*histogram
	responses map[int]uint64
}

type series struct {
	tool, status string
	boundary     bool
}

type histogram struct {
	within  [len(bounds)]uint64
	count   uint64
	seconds float64
}

// NewMetrics returns metrics with nothing counted.
func NewMetrics() *Metrics {
	return &Metrics{calls: map[series]*histogram{}, responses: map[int]uint64{}}
}

// Observe counts one call: a client's if boundary is set, else one to a mount.
// On nil it does nothing.
func (m *Metrics) Observe(tool, status string, boundary bool, took time.Duration) {
	if m == nil {
		return
	}
	key := series{strings.ToValidUTF8(tool, "?"), strings.ToValidUTF8(status, "?"), boundary}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.calls[key] == nil && (len(m.calls) >= maxSeries || len(tool)+len(status) > 256) {
		key = series{"other", "other", boundary}
	}
	h := m.calls[key]
	if h == nil {
		h = &histogram{}
		m.calls[key] = h
	}
	h.count++
	h.seconds += took.Seconds()
	for i, bound := range bounds {
		if took.Seconds() <= bound {
			h.within[i]++
		}
	}
}

func (m *Metrics) responded(status int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.responses[status]++
}

// text returns Prometheus's text format, version 0.0.4.
func (m *Metrics) text(requests, streams, sessions int) (out []byte) {
	family := func(name, kind, help string) {
		out = fmt.Appendf(out, "# HELP %s %s\n# TYPE %[1]s %[3]s\n", name, help, kind)
	}
	gauge := func(name, help string, value int) {
		family(name, "gauge", help)
		out = fmt.Appendf(out, "%s %d\n", name, value)
	}
	gauge("mdcp_http_requests_in_flight", "Requests that run or wait.", requests)
	gauge("mdcp_http_streams", "Open notification streams.", streams)
	gauge("mdcp_http_sessions", "Sessions held.", sessions)

	m.mu.Lock()
	defer m.mu.Unlock()
	family("mdcp_http_responses_total", "counter", "HTTP responses by status code.")
	for _, code := range slices.Sorted(maps.Keys(m.responses)) {
		out = fmt.Appendf(out, "mdcp_http_responses_total{code=\"%d\"} %d\n", code, m.responses[code])
	}
	const name = "mdcp_call_duration_seconds"
	family(name, "histogram", "Tool calls: from clients if boundary is true, else to mounts.")
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`).Replace
	labelled := map[string]*histogram{}
	for s, h := range m.calls {
		labelled[fmt.Sprintf(`tool="%s",status="%s",boundary="%t"`, escape(s.tool), escape(s.status), s.boundary)] = h
	}
	for _, labels := range slices.Sorted(maps.Keys(labelled)) {
		h := labelled[labels]
		for i, bound := range bounds {
			out = fmt.Appendf(out, "%s_bucket{%s,le=\"%g\"} %d\n", name, labels, bound, h.within[i])
		}
		out = fmt.Appendf(out, "%s_bucket{%s,le=\"+Inf\"} %d\n%[1]s_sum{%[2]s} %[4]g\n%[1]s_count{%[2]s} %[3]d\n", name, labels, h.count, h.seconds)
	}
	return out
}
