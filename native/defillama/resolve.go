package defillama

import (
	"context"
	"encoding/json"
	"fmt"
	"strconv"
	"strings"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/internal/text"
	"github.com/mdcp/mdcp/mounts"
)

func resolverTools() []mounts.Tool {
	const input = `{"type":"object","properties":{"query":{"type":["string","integer"]}},` +
		`"required":["query"],"additionalProperties":false,"x-positional":["query"]}`
	tool := func(name, doc, returns string) mounts.Tool {
		return mounts.Tool{
			Name: name, Description: doc + " Null, with candidates in hints, unless exactly one matches.",
			Input: json.RawMessage(input), Output: mustShape(name, returns), Effect: mounts.View,
		}
	}
	resolve := tool("resolve", "Finds DefiLlama's exact name for a chain, protocol or stablecoin.",
		`{resolved:str|{name:str slug:str}|null error?:str}`)
	resolve.Input = inputSchema([]arg{choice("kind", "", "chain", "protocol", "stablecoin").need(), str("query", "").need()})
	resolve.Standalone = true
	return []mounts.Tool{
		tool("resolveChain", "Finds a chain by name, alias or chain id. Prices and blocks take its slug, the rest its name.", `{name:str slug:str}|null`),
		tool("resolveProtocol", "Finds a protocol's slug by name or token symbol.", `str|null`),
		tool("resolveStablecoin", "Finds a stablecoin's id by name or symbol.", `str|null`),
		resolve,
	}
}

func (m *mount) callResolver(ctx context.Context, call mounts.Call) (mounts.Result, error) {
	query := scalar(rawjson.Get(call.Args, "query"))
	switch call.Tool {
	case "resolveChain":
		return m.resolve(ctx, chainNames, query)
	case "resolveProtocol":
		return m.resolve(ctx, protocolSlugs, query)
	case "resolveStablecoin":
		return m.resolve(ctx, stablecoinIDs, query)
	case "resolve":
		result, err := m.resolve(ctx, list(rawjson.String(rawjson.Get(call.Args, "kind"))), query)
		if err != nil {
			return mounts.Result{}, err
		}
		return wrapResolved(result), nil
	default:
		return mounts.Result{}, mounts.BadArgumentf("no tool is named %q", call.Tool)
	}
}

func wrapResolved(result mounts.Result) mounts.Result {
	var reply rawjson.Object
	if result.Data == nil {
		reply.Add("resolved", []byte("null")).Add("error", rawjson.Quote(strings.Join(result.Hints, " ")))
	} else {
		reply.Add("resolved", result.Data)
	}
	result.Data = reply.JSON()
	return result
}

func (m *mount) resolve(ctx context.Context, l list, query string) (mounts.Result, error) {
	names, err := m.names(ctx, l)
	if err != nil {
		return mounts.Result{}, err
	}
	found, candidates := names.find(query)
	e := found.entry
	if e == nil {
		hint := noMatch(l, query, candidates)
		if names.partial {
			hint += " DefiLlama did not answer, so only the main chains were searched."
		}
		return mounts.Result{Hints: []string{hint}}, nil
	}
	result := mounts.Result{Data: rawjson.Quote(e.key)}
	if l == chainNames {
		result.Data = new(rawjson.Object).Add("name", rawjson.Quote(e.name)).Add("slug", result.Data).JSON()
	}
	if found.near {
		result.Hints = append(result.Hints, fmt.Sprintf("Took %s to mean the %s %s.", quote(query), l, quote(e.name)))
	}
	if e.derived {
		result.Hints = append(result.Hints, fmt.Sprintf("The slug %s is made from the chain's name; prices may use another.", quote(e.key)))
	}
	return result, nil
}

func noMatch(l list, query string, candidates []*entry) string {
	message := fmt.Sprintf("No single %s is named %s.", l, quote(query))
	if candidates == nil {
		return message
	}
	labels := make([]string, len(candidates))
	for i, e := range candidates {
		labels[i] = quote(e.value(l))
		if l == stablecoinIDs {
			labels[i] += " (" + text.Line(e.name, 60) + ")"
		}
	}
	return message + " Nearest: " + strings.Join(labels, ", ") + "."
}

func quote(name string) string { return strconv.Quote(text.Clip(name, 60)) }
