// Package debank adds to a flattened DeBank server the name resolvers that its
// own sandbox gives to programs.
package debank

import (
	"context"
	"encoding/json"
	"slices"
	"sync"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/internal/adapter"
)

// Adapt returns inner, a flattened DeBank server, with the tools resolveChain,
// resolveChains and resolveWrappedToken, and resolve in place of debank_resolve.
//
// The mount starts, diagnoses and closes inner.
func Adapt(inner mounts.Mount) mounts.Mount {
	return &mount{Base: adapter.Base{Inner: inner}, chains: directory{inner: inner, turn: make(chan struct{}, 1)}}
}

type mount struct {
	adapter.Base
	chains directory

	mu              sync.Mutex
	source, catalog *mounts.Catalog
}

func tools() []mounts.Tool {
	const idOrNull = `{"type":["string","null"]}`
	tool := func(name, description, input, output string) mounts.Tool {
		return mounts.Tool{
			Name: name, Description: description, Effect: mounts.View, Standalone: name == "resolve",
			Input:  json.RawMessage(`{"type":"object","additionalProperties":false,` + input + `}`),
			Output: json.RawMessage(output),
		}
	}
	return []mounts.Tool{
		tool("resolveChain", `DeBank's chain id for a chain's name or number ("Polygon" gives "matic"), or null.`,
			`"properties":{"name":{"type":["string","integer"]}},"required":["name"],"x-positional":["name"]`, idOrNull),
		tool("resolveChains", `Chain ids for chain_ids ("Ethereum, Polygon" gives "eth,matic"), or null if any name is unknown.`,
			`"properties":{"commaSeparated":{"type":"string"}},"required":["commaSeparated"],"x-positional":["commaSeparated"]`, idOrNull),
		tool("resolveWrappedToken", `The address of a chain's wrapped native token, or null.`,
			`"properties":{"keyword":{"type":"string","description":"\"wrapped native\", \"native token\", or its symbol, such as \"WETH\"."},`+
				`"chainId":{"type":["string","integer"]}},"required":["keyword","chainId"],"x-positional":["keyword","chainId"]`, idOrNull),
		tool("resolve", `Find DeBank's chain id for a name such as "BSC". A miss gives resolved: null, and the nearest chains in error.`,
			`"properties":{"name":{"type":"string"},"type":{"type":"string","enum":["chain"]}},"required":["name"]`,
			`{"type":"object","properties":{"resolved":`+idOrNull+`,"error":{"type":"string"}},"required":["resolved"]}`),
	}
}

func (m *mount) Catalog(ctx context.Context) (*mounts.Catalog, error) {
	source, err := m.Inner.Catalog(ctx)
	if err != nil {
		return nil, err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if source != m.source {
		catalog := *source
		catalog.Tools = append(slices.DeleteFunc(slices.Clone(source.Tools), func(tool mounts.Tool) bool {
			return tool.Name == "debank_resolve" || resolver(tool.Name) != nil
		}), tools()...)
		m.source, m.catalog = source, &catalog
	}
	return m.catalog, nil
}

func (m *mount) Call(ctx context.Context, call mounts.Call) (mounts.Result, error) {
	answer := resolver(call.Tool)
	if answer == nil {
		return m.Inner.Call(ctx, call)
	}
	list, err := m.chains.get(ctx, call.Scope)
	if err != nil {
		return mounts.Result{}, err
	}
	return answer(list, call.Args), nil
}
