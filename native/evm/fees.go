package evm

import (
	"context"
	"math/big"
)

// feeSalt bounds a random addition to each fee cap, in wei. It makes every
// signed transaction unique. Were two equal steps given one nonce by a lagging
// node, the second would otherwise take the first one's receipt for its own.
const feeSalt = 1 << 20

// A gasRate is the price of gas at one block. On a chain without EIP-1559,
// base is nil and tip is the whole price.
type gasRate struct{ base, tip *big.Int }

func (n *node) gasRate(ctx context.Context, head *header) (gasRate, error) {
	if head.BaseFee == nil {
		price, err := n.quantity(ctx, "eth_gasPrice")
		return gasRate{tip: price}, err
	}
	tip, err := n.quantity(ctx, "eth_maxPriorityFeePerGas")
	return gasRate{head.BaseFee.ToInt(), tip}, err
}

// wanted is a fee cap that outlasts a doubling of the base fee.
func (r gasRate) wanted() *big.Int {
	price := new(big.Int).Add(r.tip, big.NewInt(feeSalt))
	if r.base != nil {
		price.Add(price, scale(r.base, 2, 1))
	}
	return price
}

// least is the lowest fee cap worth signing: it outlasts one full block.
func (r gasRate) least() *big.Int {
	if r.base == nil {
		return new(big.Int).Set(r.tip)
	}
	return new(big.Int).Add(r.tip, scale(r.base, 9, 8))
}

// allowedGas turns gas used into a limit, which must also cover what is refunded.
func allowedGas(used uint64) uint64 { return used*13/10 + 40_000 }

func times(price *big.Int, gas uint64) *big.Int {
	return new(big.Int).Mul(price, new(big.Int).SetUint64(gas))
}
