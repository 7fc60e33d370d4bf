package sandbox

import (
	"fmt"
	"testing"
)

// Runs follow each other at once, so each also waits for its runtime to be built.
func BenchmarkRun(b *testing.B) {
	for _, c := range [][2]string{{"JavaScript", "return 1"}, {"TypeScript", "return 1 as number"}} {
		b.Run(c[0], func(b *testing.B) {
			pool := newPool(b, Limits{})
			wantResult(b, pool.Run(b.Context(), program(c[1]), &testHost{}), "1")
			for b.Loop() {
				wantResult(b, pool.Run(b.Context(), program(c[1]), &testHost{}), "1")
			}
		})
	}
}

func BenchmarkCallRoundTrip(b *testing.B) {
	pool := newPool(b, Limits{})
	wantResult(b, pool.Run(b.Context(), program("1"), &testHost{}), "1")
	b.ResetTimer()
	code := fmt.Sprintf("for (let i = 0; i < %d; i++) await s.echo({i}); return 1", b.N)
	wantResult(b, pool.Run(b.Context(), program(code), &testHost{}), "1")
}
