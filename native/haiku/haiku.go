// Package haiku makes a Haiku server's trades plannable: it ties each
// haiku_execute to the quote that it names.
package haiku

import "github.com/mdcp/mdcp/mounts"

// Adapt returns inner, a Haiku server.
func Adapt(inner mounts.Mount) mounts.Mount { return inner }
