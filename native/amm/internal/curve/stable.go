package curve

import "math"

// Stable is Curve's two-coin invariant, 2A(X+Y) + D = 2AD + D³/(4XY). A is the
// amplification as the contracts report it, and at least 1.
type Stable struct{ A float64 }

const (
	maxSteps    = 100 // bounds each solver; both reach full precision sooner
	maxLogRatio = 300 // bounds ln(Y/X), for prices from 1e-129 to 1e129
)

// D returns the invariant: the sum of both coins when the pool is balanced.
func (c Stable) D(a Amounts) float64 {
	sum := a.X + a.Y
	k := 4 * (a.X / sum) * (a.Y / sum)
	// t = D/sum is the root of a rising convex cubic, so Newton's steps from an
	// upper bound fall until they arrive.
	t := min(1, math.Cbrt(2*c.A*k))
	for range maxSteps {
		next := t - (t*t*t/k-t+2*c.A*(t-1))/(3*t*t/k+2*c.A-1)
		if next >= t {
			break
		}
		t = next
	}
	return t * sum
}

// Price implements [Curve].
func (c Stable) Price(a Amounts) float64 {
	d := c.D(a)
	pull := d * (d / a.X) * (d / a.Y) / 4
	return (2*c.A + pull/a.X) / (2*c.A + pull/a.Y)
}

// Move implements [Curve], by bisection: the price rises with Y/X.
func (c Stable) Move(a Amounts, price float64) Amounts {
	low, high := -float64(maxLogRatio), float64(maxLogRatio)
	var mix Amounts
	for range maxSteps {
		mid := (low + high) / 2
		mix = Amounts{1, math.Exp(mid)}
		got := c.Price(mix)
		if got == price {
			break
		}
		if got < price {
			low = mid
		} else {
			high = mid
		}
	}
	return mix.Scale(c.D(a) / c.D(mix))
}
