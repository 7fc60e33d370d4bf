package curve

import (
	"math"
	"math/rand/v2"
	"testing"
)

// forAll runs a property on seeded draws, which are spread evenly in logarithm.
func forAll(property func(draw func(low, high float64) float64)) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		property(func(low, high float64) float64 { return low * math.Pow(high/low, r.Float64()) })
	}
}

func same(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-9*math.Abs(want)) {
		t.Fatalf("%s = %v, want %v", what, got, want)
	}
}

func TestLossIsNeverPositive(t *testing.T) {
	forAll(func(draw func(low, high float64) float64) {
		a, low := Amounts{draw(1e-3, 1e9), draw(1e-3, 1e9)}, draw(1e-4, 1e4)
		for _, c := range []Curve{Weighted{draw(0.01, 0.99)}, Stable{draw(1, 1e6)}, Range{low, low * draw(1.01, 1e3)}} {
			if loss := Loss(c, a, c.Price(a)*draw(1e-3, 1e3)); !(loss <= 0 && loss > -1) {
				t.Fatalf("%#v from %v loses %v", c, a, loss)
			}
			same(t, "value without a move", c.Move(a, c.Price(a)).Value(c.Price(a)), a.Value(c.Price(a)))
		}
	})
}

func TestMovesKeepTheInvariantAndReachThePrice(t *testing.T) {
	forAll(func(draw func(low, high float64) float64) {
		a, price := Amounts{draw(1, 1e6), draw(1, 1e6)}, draw(1e-3, 1e3)

		w := Weighted{draw(0.01, 0.99)}
		b := w.Move(a, price)
		same(t, "weighted invariant", math.Pow(b.X/a.X, w.W)*math.Pow(b.Y/a.Y, 1-w.W), 1)
		same(t, "weighted price", w.Price(b), price)

		s := Stable{draw(1, 1e4)}
		b, d := s.Move(a, price), s.D(a)
		same(t, "stable invariant", 2*s.A*(b.X+b.Y)+d, 2*s.A*d+d*d*d/(4*b.X*b.Y))
		same(t, "stable price", s.Price(b), price)

		r, l := Range{price / draw(1.01, 100), price * draw(1.01, 100)}, draw(1, 1e9)
		b = r.Move(r.Amounts(l, draw(1e-4, 1e4)), price)
		same(t, "range invariant", (b.X+l/math.Sqrt(r.High))*(b.Y+l*math.Sqrt(r.Low)), l*l)
		same(t, "range price", r.Price(b), price)
	})
}

func TestFullRangeIsConstantProduct(t *testing.T) {
	full := Range{TickPrice(-MaxTick), TickPrice(MaxTick)}
	forAll(func(draw func(low, high float64) float64) {
		a, price := Amounts{draw(1, 1e9), draw(1, 1e9)}, draw(1e-9, 1e9)
		got, want := full.Move(a, price), ConstantProduct().Move(a, price)
		same(t, "X", got.X, want.X)
		same(t, "Y", got.Y, want.Y)
	})
}

func TestSwaps(t *testing.T) {
	forAll(func(draw func(low, high float64) float64) {
		r, fee := Amounts{draw(1, 1e9), draw(1, 1e9)}, draw(1e-4, 0.009)
		in := r.X * draw(1e-6, 100)
		same(t, "product", (r.X+in*(1-fee))*(r.Y-Swap(r, in, fee).Out), r.X*r.Y)
		same(t, "slippage of the largest swap", Swap(r, MaxSwap(r.X, fee, 0.01), fee).Slippage, 0.01)
	})
}

func TestTicks(t *testing.T) {
	same(t, "price of tick 10000", TickPrice(10000), math.Pow(1.0001, 10000))
	for tick := -MaxTick; tick <= MaxTick; tick += 997 {
		if at, below := Tick(TickPrice(tick)), Tick(TickPrice(tick)*0.99999); at != tick || below != tick-1 {
			t.Fatalf("tick %d reads as %d, and just below as %d", tick, at, below)
		}
	}
}
