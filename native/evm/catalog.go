package evm

import (
	"embed"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/mdcp/mdcp/internal/recipe"
	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/internal/closed"
)

//go:embed recipes
var recipes embed.FS

func (m *Module) guide() string {
	symbols := []string{m.chain.native + " (native)"}
	for _, t := range m.chain.tokens {
		symbols = append(symbols, t.symbol)
	}
	return fmt.Sprintf(`Chain: %s. A token is an address or one of %s. Amounts are base units in decimal strings ("1500000" is 1.5 USDC): compute with BigInt.`, m.chain.name, strings.Join(symbols, ", "))
}

func (m *Module) chainMount() (mounts.Catalog, []tool) {
	return mounts.Catalog{Summary: "blocks and contract reads on " + m.chain.title(), Guide: m.guide()}, []tool{
		{read: m.readBlock, Tool: mounts.Tool{
			Name: "block", Description: "The latest block's number and time.",
			Input: closed.Object(), Output: closed.Object("number", integerSchema, "timestamp", integerSchema, "isoTime", stringSchema),
		}},
		{read: m.readContract, Tool: mounts.Tool{
			Name: "call", Description: "Read any contract by function signature. One result comes bare, several as an array. Integers are decimal strings, bytes are hex, tuples are arrays.",
			Input:  closed.Object("to", tokenSchema, "signature", `{"type":"string","description":"like \"balanceOf(address) returns (uint256)\""}`, "args?", `{"type":"array"}`),
			Output: json.RawMessage(`{}`),
		}},
	}
}

func (m *Module) walletMount() (mounts.Catalog, []tool) {
	swap := closed.Object("pool", stringSchema, "fee", integerSchema, "pair", stringSchema, "blockNumber", integerSchema, "txHash", stringSchema, "amount0", stringSchema, "amount1", stringSchema)
	return mounts.Catalog{Summary: "balances and past swaps on " + m.chain.title(), Guide: m.guide()}, []tool{
		{read: m.readBalances, Tool: mounts.Tool{
			Name: "balances", Description: "Balances of the native coin and the listed tokens, in base units. The owner defaults to your wallet.",
			Input:  closed.Object("owner?", stringSchema),
			Output: closed.Object("address", stringSchema, "native", stringSchema, "tokens", `{"type":"object","additionalProperties":{"type":"string"}}`),
		}},
		{read: m.readSwapHistory, Tool: mounts.Tool{
			Name: "swapHistory", Description: "Recent Uniswap V3 swaps that paid an address, oldest first, in pools of WETH or USDC with a listed token. pair is token0/token1; the positive amount was sold.",
			Input:  closed.Object("address", stringSchema, "blocks?", `{"type":"integer","minimum":1,"maximum":1000000,"default":5000}`),
			Output: closed.Object("address", stringSchema, "fromBlock", integerSchema, "toBlock", integerSchema, "swaps", `{"type":"array","items":`+string(swap)+`}`),
		}},
	}
}

func (m *Module) tokenMount() (mounts.Catalog, []tool) {
	return mounts.Catalog{Summary: "ERC-20 details, approvals and transfers on " + m.chain.title(), Guide: m.guide()}, []tool{
		{read: m.readTokenInfo, Tool: mounts.Tool{
			Name: "info", Description: "A token's address, symbol and decimals. Unless it is listed, the symbol is the token's own claim.",
			Input: closed.Object("token", tokenSchema), Output: closed.Object("address", stringSchema, "symbol", stringSchema, "decimals", integerSchema, "listed", `{"type":"boolean"}`),
		}},
		{read: m.readAllowance, Tool: mounts.Tool{
			Name: "allowance", Description: "How much of a token a spender (default: the Uniswap router) may draw from an owner (default: your wallet).",
			Input: closed.Object("token", tokenSchema, "spender?", stringSchema, "owner?", stringSchema), Output: closed.Object("allowance", stringSchema, "spender", stringSchema, "token", stringSchema),
		}},
		{step: m.approveStep, Tool: mounts.Tool{
			Name: "approve", Description: "Let a spender (default: the Uniswap router) draw an exact amount; 0 revokes. Swaps do not need this.",
			Input: closed.Object("token", tokenSchema, "amount", amountSchema, "spender?", stringSchema), Output: sentSchema("spender", stringSchema, "amount", stringSchema),
		}},
		{step: m.transferStep, Tool: mounts.Tool{
			Name: "transfer", Description: "Send a token or the native coin to an address.",
			Input: closed.Object("token", tokenSchema, "to", stringSchema, "amount", amountSchema), Output: sentSchema("to", stringSchema, "amount", stringSchema),
		}},
	}
}

func (m *Module) uniswapMount() (mounts.Catalog, []tool) {
	catalog := mounts.Catalog{
		Summary: "Uniswap quotes and swaps on " + m.chain.title(),
		Guide:   m.guide() + " Write the whole strategy as one program: swaps are planned, and later reads and swaps see them. A swap approves its own input. V3 pools trade WETH, not ETH.",
		Recipes: recipe.Load(recipes),
	}
	return catalog, append([]tool{
		{read: m.readQuote, Tool: mounts.Tool{
			Name: "quote", Description: "What an exact input buys in one Uniswap V3 pool. Without fee, the best tier.",
			Input:  closed.Object("tokenIn", tokenSchema, "tokenOut", tokenSchema, "amountIn", amountSchema, "fee?", feeSchema),
			Output: closed.Object("amountOut", stringSchema, "gasEstimate", stringSchema, "fee", integerSchema, "tokenIn", stringSchema, "tokenOut", stringSchema, "amountIn", stringSchema),
		}},
		{read: m.readPoolState, Tool: mounts.Tool{
			Name: "poolState", Description: "A Uniswap V3 pool's address, liquidity and price.",
			Input:  closed.Object("tokenA", tokenSchema, "tokenB", tokenSchema, "fee", feeSchema),
			Output: closed.Object("exists", `{"type":"boolean"}`, "pool", stringSchema, "liquidity", stringSchema, "sqrtPriceX96?", stringSchema, "tick?", integerSchema, "fee", integerSchema),
		}},
		{step: m.swapStep, Tool: mounts.Tool{
			Name: "swap", Description: "Sell an exact input in one Uniswap V3 pool, approving it if needed. Defaults: the best fee tier, and a minimum 0.5% under the quote.",
			Input:  closed.Object("tokenIn", tokenSchema, "tokenOut", tokenSchema, "amountIn", amountSchema, "amountOutMinimum?", amountSchema, "fee?", feeSchema),
			Output: sentSchema("amountIn", stringSchema, "amountOut", stringSchema, "fee", integerSchema),
		}},
	}, m.tradingTools()...)
}
