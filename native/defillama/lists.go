package defillama

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	jsonv2 "github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/mdcp/mdcp/internal/near"
)

func decodeList(data json.RawMessage, into any) error {
	return jsonv2.Unmarshal(data, into, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

type protocolRow struct {
	Name       string  `json:"name"`
	Slug       string  `json:"slug"`
	Symbol     string  `json:"symbol"`
	TVL        float64 `json:"tvl"`
	Parent     string  `json:"parentProtocol"`
	ParentSlug string  `json:"parentProtocolSlug"`
}

// parent returns the slug of the row's parent, if it is sure. A parent's id
// outlives a change of name, so it counts only if the child's slug bears it out.
func (r protocolRow) parent() string {
	if id := strings.TrimPrefix(r.Parent, "parent#"); r.ParentSlug == "" && strings.HasPrefix(r.Slug, id) {
		return id
	}
	return r.ParentSlug
}

// protocolEntries lists the protocols, largest first, and then their parents,
// which the API accepts but does not list.
func protocolEntries(data json.RawMessage) ([]entry, error) {
	var rows []protocolRow
	if err := decodeList(data, &rows); err != nil {
		return nil, err
	}
	rows = slices.DeleteFunc(rows, func(r protocolRow) bool { return r.Slug == "" })
	slices.SortStableFunc(rows, func(a, b protocolRow) int { return cmp.Compare(b.TVL, a.TVL) })
	entries := make([]entry, 0, len(rows))
	listed, parents := map[string]bool{"": true}, map[string]string{}
	for _, r := range rows {
		listed[r.Slug] = true
		parents[r.Parent] = cmp.Or(parents[r.Parent], r.parent())
	}
	delete(parents, "")
	for _, r := range rows {
		e := newEntry(r.Slug, r.Name, r.Symbol)
		e.parent, e.family = parents[r.Parent], stem(strings.TrimPrefix(r.Parent, "parent#"), false)
		entries = append(entries, e)
	}
	for _, r := range rows {
		if parent := parents[r.Parent]; !listed[parent] {
			listed[parent] = true
			entries = append(entries, newEntry(parent, parent, ""))
		}
	}
	return entries, nil
}

func stablecoinEntries(data json.RawMessage) ([]entry, error) {
	var reply struct {
		Assets []struct {
			ID     jsontext.Value `json:"id"`
			Name   string         `json:"name"`
			Symbol string         `json:"symbol"`
		} `json:"peggedAssets"`
	}
	if err := decodeList(data, &reply); err != nil {
		return nil, err
	}
	var entries []entry
	for _, r := range reply.Assets {
		e := newEntry(scalar(json.RawMessage(r.ID)), r.Name, r.Symbol)
		// A ticker that is also some coin's name is still ambiguous.
		e.exact = append(e.exact, e.aliases...)
		entries = append(entries, e)
	}
	return entries, nil
}

func chainEntries(data json.RawMessage) ([]entry, error) {
	var rows []struct {
		Name    string         `json:"name"`
		ChainID jsontext.Value `json:"chainId"`
		TVL     float64        `json:"tvl"`
	}
	if err := decodeList(data, &rows); err != nil {
		return nil, err
	}
	var entries []entry
	for _, r := range rows {
		if r.Name == "" {
			continue
		}
		e := chainEntry(r.Name)
		if id := scalar(json.RawMessage(r.ChainID)); isDigits(id) {
			e.aliases = append(e.aliases, id)
		}
		// The API keeps some chains under an old name too, with no TVL.
		twin := slices.IndexFunc(entries, func(other entry) bool { return other.key == e.key })
		switch {
		case twin < 0:
			entries = append(entries, e)
		case r.TVL > 0:
			entries[twin] = e
		}
	}
	return entries, nil
}

// chainEntry gives a listed chain the slug and aliases that are known for it.
func chainEntry(name string) entry {
	folded := near.Fold(name)
	for _, known := range builtinChains().entries {
		if slices.Contains(known.exact, folded) {
			e := newEntry(known.key, name, "")
			e.aliases = slices.Concat(known.aliases, known.exact)
			return e
		}
	}
	e := newEntry(strings.ReplaceAll(strings.ToLower(name), " ", "_"), name, "")
	e.derived = true
	return e
}
