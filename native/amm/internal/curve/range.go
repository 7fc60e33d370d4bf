package curve

import "math"

// MaxTick bounds the ticks of Uniswap V3 on both sides of zero.
const MaxTick = 887272

// logTick is ln(1.0001), which the float 1.0001 is too coarse to give.
const logTick = 9.999500033330834e-05

// TickPrice returns the price at a tick.
func TickPrice(tick int) float64 { return math.Exp(float64(tick) * logTick) }

// Tick returns the highest tick whose price is at most the given one.
func Tick(price float64) int {
	tick := int(math.Round(math.Log(price) / logTick))
	if TickPrice(tick) > price {
		tick--
	}
	return tick
}

// Range is liquidity concentrated between two prices, as in Uniswap V3.
type Range struct{ Low, High float64 }

// Amounts returns what some liquidity holds at a price. Outside the range that
// is one token only.
func (c Range) Amounts(liquidity, price float64) Amounts {
	root := math.Sqrt(min(max(price, c.Low), c.High))
	return Amounts{1/root - 1/math.Sqrt(c.High), root - math.Sqrt(c.Low)}.Scale(liquidity)
}

// Price implements [Curve]. For one token alone it is the edge of the range.
func (c Range) Price(a Amounts) float64 {
	switch {
	case a.X == 0:
		return c.High
	case a.Y == 0:
		return c.Low
	}
	// The price's root s solves s² + bs - ratio = 0. Each branch avoids cancellation.
	ratio := a.Y / a.X
	b := ratio/math.Sqrt(c.High) - math.Sqrt(c.Low)
	d := math.Sqrt(b*b + 4*ratio)
	root := (d - b) / 2
	if b > 0 {
		root = 2 * ratio / (d + b)
	}
	return root * root
}

// Move implements [Curve].
func (c Range) Move(a Amounts, price float64) Amounts {
	start := c.Price(a)
	return c.Amounts(a.Value(start)/c.Amounts(1, start).Value(start), price)
}

// Virtual returns the constant-product reserves that trade as some liquidity
// does for as long as the price stays in its range.
func Virtual(liquidity, price float64) Amounts {
	root := math.Sqrt(price)
	return Amounts{liquidity / root, liquidity * root}
}
