package gate

import (
	"context"
	"errors"
	"fmt"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/proxy/internal/cache"
)

// cacheBytes bounds the results that all mounts together keep.
const cacheBytes = 128 << 20

// share sends a call, unless it is a read whose answer is stored or on its way.
func (c *call) share(ctx context.Context, request mounts.Call) (mounts.Result, error) {
	g := c.run.gate
	epoch := &g.mounts[c.mount].epoch
	if c.tool.Effect != mounts.View {
		// A read from before or during a change must not answer one made after it began or ended.
		epoch.Add(1)
		defer epoch.Add(1)
	}
	if c.tool.Effect != mounts.View || c.tool.Live || c.run.Fresh {
		return c.send(ctx, request)
	}
	life := c.tool.CacheFor
	if override := c.mount.Spec.Cache; override != nil {
		life = *override
	}
	// Sorting the keys is all: a canonical form would round big integers together.
	key := fmt.Appendf(nil, "%q %q %q %d ", c.run.Scope.Owner, c.mount.Name, c.tool.Name, epoch.Load())
	key, err := jsontext.AppendFormat(key, request.Args, jsontext.ReorderRawObjects(true), jsontext.PreserveRawStrings(true))
	if err != nil { // a duplicate key or a lone surrogate
		return c.send(ctx, request)
	}
	result, err := g.cache.Get(ctx, cache.Read{
		Key: string(key), Life: life, Waiting: c.release,
		Fetch: func() (mounts.Result, error) { return c.send(ctx, request) },
	})
	if ctx.Err() != nil && errors.Is(err, ctx.Err()) {
		err = c.unanswered("within limits.timeout")
	}
	return result, err
}
