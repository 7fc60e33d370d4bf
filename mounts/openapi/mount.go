// Package openapi serves the operations of an OpenAPI document as tools.
package openapi

import "github.com/mdcp/mdcp/mounts"

// Config says where the document and its API are.
type Config struct {
	Document string
	BaseURL  string
	Headers  map[string]string
}

// A Mount is one API.
type Mount struct{ mounts.Mount }

// New returns a mount.
func New(Config) *Mount { return &Mount{mounts.Down("OpenAPI documents cannot be read by this build")} }

// Start begins to load the document.
func (m *Mount) Start(mounts.Host) {}

// Diagnose describes the document.
func (m *Mount) Diagnose() []string { return nil }

// Close stops the mount.
func (m *Mount) Close() error { return nil }
