// Package pool describes a Uniswap pool as a chain holds it, so that the module
// that reads one and the module that analyses it need not know each other.
package pool

import "math/big"

// A State is a V2 pair or a V3 pool at one block. Amounts are in base units.
type State struct {
	Tokens [2]Token
	// Reserves is a pair's reserves, or what a V3 pool holds over all its ranges.
	Reserves [2]*big.Int
	// Liquidity is a pair's LP supply, or a V3 pool's active liquidity.
	Liquidity *big.Int
	// FeePips is the swap fee in millionths.
	FeePips int
	// SqrtPriceX96 is nil for a pair, which has no ticks either.
	SqrtPriceX96 *big.Int
	Tick         int
}

// A Token is one side of a pool.
type Token struct {
	Address string
	// Symbol is what the token says of itself: any bytes, or none.
	Symbol   string
	Decimals int
}
