// Package observed learns the return types of tools that declare none, from
// their results as they pass, so that a model need not guess field names.
package observed

import (
	"bytes"
	"context"
	"encoding/json"
	"slices"
	"sync"
	"time"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/proxy/internal/registry"
)

const (
	// Every result of a tool is read at first, and one in sampleEvery later.
	sampleEvery = 16
	// keyPrefix carries the version of the stored format.
	keyPrefix = "v1/"
	// storeWait bounds a read or write of the store. Types are a convenience:
	// a store that is slow or broken only means that they are learned again.
	storeWait = 2 * time.Second
)

// Types holds what has been learned. It is safe for concurrent use.
type Types struct {
	storage mounts.Storage
	saving  sync.WaitGroup
	// io orders the reads and writes of the store. Calls never wait for it.
	io sync.Mutex

	mu        sync.Mutex
	upstreams map[string]*upstream // by identity
}

type upstream struct {
	shapes        map[string]*shape // by the tool's exact name
	calls         map[string]int
	loaded, dirty bool
}

// New returns types that are kept in storage.
func New(storage mounts.Storage) *Types {
	return &Types{storage: storage, upstreams: map[string]*upstream{}}
}

// learnable reports whether a tool's declared type, if it has one, leaves a model guessing.
func learnable(tool *registry.Tool) bool {
	return tool.Mount.Spec.Identity != "" && !slices.ContainsFunc([]string{`"properties"`, `"items"`, `"$ref"`, `"string"`, `"number"`, `"integer"`, `"boolean"`},
		func(word string) bool { return bytes.Contains(tool.Output, []byte(word)) })
}

// with runs f on an upstream's record, under the lock.
func (t *Types) with(identity string, f func(*upstream)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.upstreams[identity] == nil {
		t.upstreams[identity] = &upstream{shapes: map[string]*shape{}, calls: map[string]int{}}
	}
	f(t.upstreams[identity])
}

// Observe takes in a tool's result, which must already be free of secrets.
func (t *Types) Observe(tool *registry.Tool, data json.RawMessage) {
	if !learnable(tool) {
		return
	}
	identity, calls := tool.Mount.Spec.Identity, 0
	t.with(identity, func(u *upstream) {
		u.calls[tool.Name]++
		calls = u.calls[tool.Name]
	})
	if calls > sampleEvery && calls%sampleEvery != 0 {
		return
	}
	seen := infer(data)
	t.with(identity, func(u *upstream) {
		if u.add(tool.Name, seen) && !u.dirty {
			u.dirty = true
			t.saving.Go(func() { t.sync(identity) })
		}
	})
}

// add merges a shape in, and reports whether that taught anything.
func (u *upstream) add(tool string, s *shape) bool {
	before := u.shapes[tool]
	u.shapes[tool] = merge(before, s).bounded()
	return !bytes.Equal(rawjson.Marshal(before), rawjson.Marshal(u.shapes[tool]))
}

// Output returns the schema observed for a tool, or nil.
func (t *Types) Output(tool *registry.Tool) (schema json.RawMessage) {
	if !learnable(tool) {
		return nil
	}
	identity, loaded := tool.Mount.Spec.Identity, false
	t.with(identity, func(u *upstream) { loaded = u.loaded })
	if !loaded {
		t.sync(identity)
	}
	t.with(identity, func(u *upstream) {
		if s := u.shapes[tool.Name]; s != nil {
			schema = s.schema()
		}
	})
	return schema
}

// sync takes in what is stored, which other processes add to, and stores what is new.
func (t *Types) sync(identity string) {
	t.io.Lock()
	defer t.io.Unlock()
	ctx, cancel := context.WithTimeout(context.Background(), storeWait)
	defer cancel()
	stored, _ := t.storage.Get(ctx, keyPrefix+identity)
	var shapes map[string]*shape
	if json.Unmarshal(stored, &shapes) != nil {
		shapes = nil
	}
	var all []byte
	t.with(identity, func(u *upstream) {
		for tool, s := range shapes {
			u.shapes[tool] = merge(s, u.shapes[tool]).bounded()
		}
		if u.dirty {
			all = rawjson.Marshal(u.shapes)
		}
		u.loaded, u.dirty = true, false
	})
	if all != nil && !bytes.Equal(all, stored) {
		_ = t.storage.Put(ctx, keyPrefix+identity, all)
	}
}

// Close waits until what has been learned is stored.
func (t *Types) Close() { t.saving.Wait() }
