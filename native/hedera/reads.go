package hedera

import (
	"context"
	"encoding/json"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
)

// peek copies an entity out of the model, so that reads hold no lock while they ask the mirror.
func peek[T any](m *Module, scope *mounts.Scope, pick func(world) *T) (value T, ok bool) {
	w := m.planning(scope)
	defer w.mu.Unlock()
	if p := pick(w); p != nil {
		return *p, true
	}
	return value, false
}

func (m *Module) tinybarsOf(ctx context.Context, scope *mounts.Scope, id string) (int64, error) {
	a, ok := peek(m, scope, func(w world) *account { return w.accounts[id] })
	if ok {
		return a.Balance.Tinybars, nil
	}
	err := m.mirror.entity(ctx, "account", id, withoutTransactions, &a)
	return a.Balance.Tinybars, err
}

// fields makes an object of names and string values, in their order.
func fields(pairs ...string) *rawjson.Object {
	o := new(rawjson.Object)
	for i := 0; i+1 < len(pairs); i += 2 {
		o.Add(pairs[i], rawjson.Quote(pairs[i+1]))
	}
	return o
}

func (m *Module) readNetwork(ctx context.Context, scope *mounts.Scope, _ *arguments) (json.RawMessage, error) {
	if m.key == nil && m.config.OperatorID == "" {
		return fields("network", m.network).JSON(), nil
	}
	id, err := m.operator(ctx)
	if err != nil {
		return nil, err
	}
	balance, err := m.tinybarsOf(ctx, scope, id)
	return fields("network", m.network, "operatorId", id, "hbarBalance", inHbar(balance)).JSON(), err
}

func (m *Module) readToken(ctx context.Context, scope *mounts.Scope, a *arguments) (json.RawMessage, error) {
	id := a.id("tokenId", "")
	if a.err != nil {
		return nil, a.err
	}
	t, ok := peek(m, scope, func(w world) *token { return w.tokens[id] })
	if !ok {
		if err := m.mirror.entity(ctx, "token", id, "", &t); err != nil {
			return nil, err
		}
	}
	supplyType := "INFINITE"
	if t.MaxSupply > 0 {
		supplyType = "FINITE"
	}
	return fields("tokenId", id, "name", t.Name, "symbol", t.Symbol, "type", t.Type, "totalSupply", decimal(int64(t.TotalSupply)),
		"treasury", t.Treasury, "supplyType", supplyType, "maxSupply", decimal(int64(t.MaxSupply))).
		Add("decimals", rawjson.Marshal(t.Decimals)).JSON(), nil
}

func (m *Module) readBalances(ctx context.Context, scope *mounts.Scope, a *arguments) (_ json.RawMessage, err error) {
	var id string
	if a.has("accountId") {
		id = a.id("accountId", "")
		err = a.err
	} else {
		id, err = m.operator(ctx)
	}
	if err != nil {
		return nil, err
	}
	balance, err := m.tinybarsOf(ctx, scope, id)
	if err != nil {
		return nil, err
	}
	tokens := map[string]string{}
	if !isPlanned(id) {
		if err := m.mirror.tokenBalances(ctx, id, tokens); err != nil {
			return nil, err
		}
	}
	w := m.planning(scope)
	defer w.mu.Unlock()
	for key, held := range w.holdings {
		if key.account == id && held != nil {
			tokens[key.token] = decimal(held.Balance)
		}
	}
	return fields("accountId", id, "hbar", inHbar(balance), "tinybars", decimal(balance)).Add("tokens", rawjson.Marshal(tokens)).JSON(), nil
}

func (r *mirror) tokenBalances(ctx context.Context, id string, into map[string]string) error {
	after := ""
	for range maxPages {
		var list relationshipList
		if err := r.entity(ctx, "account", id, "/tokens?limit=100&order=asc"+after, &list); err != nil {
			return err
		}
		for _, held := range list.Tokens {
			into[held.Token] = decimal(held.Balance)
			last, _ := canonicalID(held.Token)
			after = "&token.id=gt:" + last
		}
		if list.Links.Next == "" || len(list.Tokens) == 0 {
			return nil
		}
	}
	return mounts.Failf(mounts.TooLarge, "%s holds over %d tokens: ask the mirror node for those that you need", id, len(into))
}
