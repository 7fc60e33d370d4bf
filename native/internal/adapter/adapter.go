// Package adapter is what the adapters of upstream servers share.
package adapter

import (
	"io"

	"github.com/mdcp/mdcp/mounts"
)

// Base is embedded in an adapter, to start, diagnose and close the mount within it.
type Base struct{ Inner mounts.Mount }

// Start implements [mounts.Starter].
func (b Base) Start(host mounts.Host) {
	if starter, ok := b.Inner.(mounts.Starter); ok {
		starter.Start(host)
	}
}

// Diagnose implements [mounts.Diagnoser].
func (b Base) Diagnose() []string {
	if diagnoser, ok := b.Inner.(mounts.Diagnoser); ok {
		return diagnoser.Diagnose()
	}
	return nil
}

// Close closes the inner mount.
func (b Base) Close() error {
	if closer, ok := b.Inner.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}

// Unwrap returns the inner mount.
func (b Base) Unwrap() mounts.Mount { return b.Inner }
