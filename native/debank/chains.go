package debank

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mdcp/mdcp/internal/near"
	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/internal/text"
	"github.com/mdcp/mdcp/mounts"
)

const (
	chainListTool = "chain.getSupportedChainList"
	chainListTTL  = 24 * time.Hour
	// stalePause is how long an old list serves after a refresh has failed.
	stalePause = time.Minute
)

type chain struct{ id, name, number, wrapped string }

type chains []chain

// A directory keeps the chain list, since DeBank charges for each request.
type directory struct {
	inner mounts.Mount
	// turn is a lock that a caller can give up waiting for.
	turn    chan struct{}
	list    chains
	expires time.Time
}

func (d *directory) get(ctx context.Context, scope *mounts.Scope) (chains, error) {
	select {
	case d.turn <- struct{}{}:
		defer func() { <-d.turn }()
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	if time.Now().Before(d.expires) {
		return d.list, nil
	}
	result, err := d.inner.Call(ctx, mounts.Call{Tool: chainListTool, Args: json.RawMessage("{}"), Effect: mounts.View, Scope: scope})
	switch list := parseChains(result.Data); {
	case err == nil && len(list) > 0:
		d.list, d.expires = list, time.Now().Add(chainListTTL)
	case d.list != nil:
		d.expires = time.Now().Add(stalePause)
	case err != nil:
		return nil, err
	default:
		return nil, mounts.Failf(mounts.Upstream, "%s listed no chains: pass an id such as eth or arb without resolving it", chainListTool)
	}
	return d.list, nil
}

func parseChains(data []byte) chains {
	var list chains
	for row := range rawjson.Elements(data) {
		c := chain{
			id: field(row, "id"), name: field(row, "name"), number: field(row, "community_id"),
			wrapped: field(row, "wrapped_token_id"),
		}
		if c.id != "" {
			list = append(list, c)
		}
	}
	return list
}

// field returns a member that is a string or a number, as text.
func field(object []byte, name string) string {
	value := rawjson.Get(object, name)
	if rawjson.Kind(value) == '0' {
		return string(value)
	}
	return strings.TrimSpace(rawjson.String(value))
}

// alias returns the id for a folded name that the chain list may not carry.
func alias(name string) string {
	switch name {
	case "ethereum", "mainnet", "ethereummainnet", "ethmainnet":
		return "eth"
	case "bnb", "bnbchain", "bnbsmartchain", "binance", "binancesmartchain":
		return "bsc"
	case "polygon", "polygonpos":
		return "matic"
	case "arbitrum", "arbitrumone":
		return "arb"
	case "optimism", "opmainnet":
		return "op"
	case "avalanche", "avalanchecchain":
		return "avax"
	case "gnosis", "gnosischain":
		return "xdai"
	case "fantom", "fantomopera":
		return "ftm"
	case "zksync", "zksyncera":
		return "era"
	}
	return ""
}

// find returns the one chain that a name means, or else what to tell the model.
// It never matches a part of a name: "Arbitrum Sepolia" is not Arbitrum.
func (list chains) find(name string) (found chain, miss string) {
	key := near.Fold(text.Clip(name, 100))
	for _, matches := range []func(chain) bool{
		func(c chain) bool { return c.id == name || c.number == name },
		func(c chain) bool { return near.Fold(c.id) == key || near.Fold(c.name) == key },
		func(c chain) bool { return c.id == alias(key) },
	} {
		hits := slices.DeleteFunc(slices.Clone(list), func(c chain) bool { return key == "" || !matches(c) })
		if len(hits) == 1 {
			return hits[0], ""
		}
		if len(hits) > 1 {
			return chain{}, fmt.Sprintf("%q fits several chains: %s.", text.Clip(name, 60), hits.nearest(name))
		}
	}
	return chain{}, fmt.Sprintf("DeBank has no chain %q. Nearest: %s.", text.Clip(name, 60), list.nearest(name))
}

func (list chains) nearest(name string) string {
	var names, labels []string
	byName := map[string][]string{}
	for _, c := range list {
		names = append(names, c.name, c.id)
		label := c.id + " (" + c.name + ")"
		byName[c.name], byName[c.id] = append(byName[c.name], label), append(byName[c.id], label)
	}
	for _, closest := range near.Closest(text.Clip(name, 60), names, 6) {
		for _, label := range byName[closest] {
			if len(labels) < 3 && !slices.Contains(labels, label) {
				labels = append(labels, label)
			}
		}
	}
	return strings.Join(labels, ", ")
}
