package debank

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/mdcp/mdcp/internal/near"
	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/internal/text"
	"github.com/mdcp/mdcp/mounts"
)

// resolver returns the function that answers a tool, or nil for one of inner's.
func resolver(tool string) func(chains, json.RawMessage) mounts.Result {
	switch tool {
	case "resolve":
		return resolve
	case "resolveChain":
		return resolveChain
	case "resolveChains":
		return resolveChains
	case "resolveWrappedToken":
		return resolveWrappedToken
	}
	return nil
}

// answer is the value, or null with a hint if there was a miss.
func answer(value, miss string) mounts.Result {
	if miss != "" {
		return mounts.Result{Data: json.RawMessage("null"), Hints: []string{miss}}
	}
	return mounts.Result{Data: rawjson.Quote(value)}
}

func resolve(list chains, args json.RawMessage) mounts.Result {
	c, miss := list.find(field(args, "name"))
	reply := new(rawjson.Object).Add("resolved", answer(c.id, miss).Data)
	if miss != "" {
		reply.Add("error", rawjson.Quote(miss))
	}
	return mounts.Result{Data: reply.JSON()}
}

func resolveChain(list chains, args json.RawMessage) mounts.Result {
	c, miss := list.find(field(args, "name"))
	return answer(c.id, miss)
}

func resolveChains(list chains, args json.RawMessage) mounts.Result {
	const maxNames = 500
	names := strings.SplitN(field(args, "commaSeparated"), ",", maxNames)
	for i, name := range names {
		c, miss := list.find(strings.TrimSpace(name))
		if miss != "" {
			return answer("", miss)
		}
		names[i] = c.id
	}
	return answer(strings.Join(names, ","), "")
}

func resolveWrappedToken(list chains, args json.RawMessage) mounts.Result {
	c, miss := list.find(field(args, "chainId"))
	keyword := field(args, "keyword")
	switch {
	case miss != "":
	case c.wrapped == "":
		miss = fmt.Sprintf("DeBank lists no wrapped native token for %s.", c.id)
	case !c.wraps(near.Fold(keyword)):
		miss = fmt.Sprintf(`%q is not known to be the wrapped native token of %s: ask for "wrapped native", or use the token's address.`,
			text.Clip(keyword, 60), c.id)
	}
	return answer(c.wrapped, miss)
}

// wraps reports whether a folded keyword means the chain's wrapped coin. WETH
// does only where the coin is ether: on BNB Chain it is another token than WBNB.
func (c chain) wraps(keyword string) bool {
	switch keyword {
	case "wrappednative", "wrappednativetoken", "nativetoken", "native", "wrapped":
		return true
	}
	return slices.ContainsFunc(c.coins(), func(coin string) bool { return keyword == "w"+coin || keyword == "wrapped"+coin })
}

// coins returns the names of the chain's coin. The list's native_token_id is
// no help: for Arbitrum, whose coin is ether, it says "arb".
func (c chain) coins() []string {
	switch c.id {
	case "eth", "arb", "op", "base", "era", "linea", "scrl", "blast", "zora", "mode", "uni":
		return []string{"eth", "ether"}
	case "bsc":
		return []string{"bnb"}
	case "matic":
		return []string{"matic", "pol"}
	case "avax", "ftm", "xdai", "mnt", "cro", "bera":
		return []string{c.id}
	}
	return nil
}
