// Package curve is the arithmetic of two-token market makers. Every price is
// that of the first token, X, in the second, Y. Callers check their inputs.
package curve

import "math"

// Amounts is a holding of both tokens.
type Amounts struct{ X, Y float64 }

// Value returns the holding's worth in Y.
func (a Amounts) Value(price float64) float64 { return a.X*price + a.Y }

// Scale returns a multiple of the holding.
func (a Amounts) Scale(k float64) Amounts { return Amounts{a.X * k, a.Y * k} }

// Flip exchanges the two tokens.
func (a Amounts) Flip() Amounts { return Amounts{a.Y, a.X} }

// A Curve is the rule by which a pool trades one token for the other.
type Curve interface {
	// Price returns the fee-free marginal price at which a position holds a.
	Price(a Amounts) float64
	// Move returns what a position that holds a comes to hold at a price.
	Move(a Amounts, price float64) Amounts
}

// Loss returns the impermanent loss of a position that starts with a and ends
// at a price, as a fraction of the value of just holding a.
func Loss(c Curve, a Amounts, price float64) float64 {
	loss := c.Move(a, price).Value(price)/a.Value(price) - 1
	if math.Abs(loss) < 1e-14 { // rounding, which must not read as a gain
		return 0
	}
	return loss
}

// Weighted keeps X^W * Y^(1-W) constant, as a Balancer pool does.
type Weighted struct{ W float64 }

// ConstantProduct returns the curve of Uniswap V2.
func ConstantProduct() Weighted { return Weighted{0.5} }

// Price implements [Curve].
func (c Weighted) Price(a Amounts) float64 { return (a.Y / (1 - c.W)) / (a.X / c.W) }

// Move implements [Curve].
func (c Weighted) Move(a Amounts, price float64) Amounts {
	ratio := price / c.Price(a)
	return Amounts{a.X * math.Pow(ratio, c.W-1), a.Y * math.Pow(ratio, c.W)}
}

// A Trade is the outcome of a swap. Prices are in output per input.
type Trade struct {
	Out float64
	// Slippage is the shortfall against the spot price, the fee included.
	Slippage float64
	// Impact is the fall in the ratio of the reserves, the fee left in them.
	Impact float64
}

// Swap sells an amount of X to constant-product reserves. The fractions are
// arranged without subtraction, so that they hold for the smallest trades.
func Swap(reserves Amounts, in, fee float64) Trade {
	r, net := reserves.X, in*(1-fee)
	return Trade{
		Out:      reserves.Y * net / (r + net),
		Slippage: (fee*r + net) / (r + net),
		Impact:   (r*(in+net) + in*net) / ((r + in) * (r + net)),
	}
}

// MaxSwap returns the largest input whose slippage stays within a limit: zero
// if the fee alone passes it.
func MaxSwap(reserveIn, fee, limit float64) float64 {
	return max(0, reserveIn*(limit-fee)/((1-limit)*(1-fee)))
}
