package mcpclient

import (
	"fmt"
	"strings"
	"testing"

	"github.com/mdcp/mdcp/mounts"
)

// largeJSON is 14 MB in 20,000 rows, like a list of DeFi protocols.
func largeJSON() string {
	rows := make([]string, 20_000)
	for i := range rows {
		rows[i] = fmt.Sprintf(`{"id":"%d","name":"Protocol %[1]d","description":%q,"chains":[%s"Base"],"tvls":{%s"total":1}}`,
			i, strings.Repeat("lends and swaps ", 16), strings.Repeat(`"Ethereum",`, 10), strings.Repeat(`"Arbitrum":1234567.891011,`, 10))
	}
	return "[" + strings.Join(rows, ",") + "]"
}

func BenchmarkCall(b *testing.B) {
	for _, tool := range []string{"echo", "large"} {
		for _, transport := range []string{"stdio", "json", "events", "sse"} {
			b.Run(tool+"/"+transport, func(b *testing.B) {
				m := mount(b, reach(b, transport, ""))
				b.SetBytes(int64(len(call(b, m, tool, ""))))
				b.ReportAllocs()
				for b.Loop() {
					if _, err := m.Call(b.Context(), mounts.Call{Tool: tool}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
