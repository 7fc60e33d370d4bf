package jq

import (
	"testing"
	"time"
)

func TestNullNegatesToZero(t *testing.T) {
	const rows = `[{"n":null},{"n":2},{},{"n":-1},{"n":5}]`
	for filter, want := range map[string]string{
		`sort_by(-.n) | map(.n)`:   `[5,2,null,null,-1]`,
		`def f: -.n; [.[] | f]`:    `[0,-2,0,1,-5]`,
		`[-(.[].n)], (.[-1:] | .)`: `[[0,-2,0,1,-5],[{"n":5}]]`,
	} {
		if got, err := Apply([]byte(rows), filter, 1<<10, time.Now); err != nil || string(got) != want {
			t.Errorf("%s: got %s, %v; want %s", filter, got, err, want)
		}
	}
}
