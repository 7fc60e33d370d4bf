//go:build integration

package main

import (
	"os"
	"testing"

	"golang.org/x/tools/go/packages"
)

// Without cgo, a type error is how a build for another system fails. This finds
// one in seconds, where compiling every dependency anew takes minutes.
func TestTheCodeTypeChecksForOtherSystems(t *testing.T) {
	for _, system := range [][2]string{{"darwin", "arm64"}, {"windows", "amd64"}} {
		t.Run(system[0], func(t *testing.T) {
			env := append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system[0], "GOARCH="+system[1])
			loaded, err := packages.Load(&packages.Config{Context: t.Context(), Mode: packages.LoadAllSyntax, Env: env, Dir: "../.."}, "./...")
			if err != nil || len(loaded) < 2 {
				t.Fatalf("loaded %d packages: %v", len(loaded), err)
			}
			for p := range packages.Postorder(loaded) {
				for _, err := range p.Errors {
					t.Error(err)
				}
			}
		})
	}
}
