package mcpclient

import (
	"context"

	"github.com/mdcp/mdcp/mounts"
)

// A Mount is one upstream MCP server.
type Mount struct{ config Config }

// New returns a mount for config. It does no work.
func New(config Config) *Mount { return &Mount{config: config} }

// Start begins to connect in the background.
func (m *Mount) Start(mounts.Host) {}

// Catalog returns the upstream's tools.
func (m *Mount) Catalog(context.Context) (*mounts.Catalog, error) { return nil, mounts.ErrStarting }

// Call runs one tool.
func (m *Mount) Call(context.Context, mounts.Call) (mounts.Result, error) {
	return mounts.Result{}, mounts.Failf(mounts.Unavailable, "not connected")
}

// Diagnose describes the connection.
func (m *Mount) Diagnose() []string { return nil }

// Close ends the connection.
func (m *Mount) Close() error { return nil }
