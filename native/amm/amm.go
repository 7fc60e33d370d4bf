// Package amm analyses positions in automated market makers.
package amm

import "github.com/mdcp/mdcp/mounts"

// Config describes the mount. The zero value is ready to use.
type Config struct{}

// New returns the mount.
func New(Config) mounts.Mount { return mounts.Down("amm has no tools") }
