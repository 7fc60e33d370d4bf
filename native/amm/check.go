package amm

import (
	"cmp"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/amm/internal/curve"
)

// Amounts are bounded so that their products and ratios keep full precision.
const minAmount, maxAmount = 1e-30, 1e30

func within(name string, v, low, high float64) error {
	if v < low || v > high {
		return mounts.BadArgumentf("%s must be from %g to %g, got %g", name, low, high, v)
	}
	return nil
}

func positive(name string, v float64) error {
	if v <= 0 {
		return mounts.BadArgumentf("%s must be above 0, got %g", name, v)
	}
	return within(name, v, minAmount, maxAmount)
}

func notNegative(name string, v float64) error {
	if v <= 0 {
		return within(name, v, 0, maxAmount)
	}
	return positive(name, v)
}

func two[T any](name string, values []T) error {
	if len(values) != 2 {
		return mounts.BadArgumentf("%s must have exactly 2 entries, got %d", name, len(values))
	}
	return nil
}

// pair reads a positive number for each token.
func pair(name string, values []float64) (curve.Amounts, error) {
	if err := two(name, values); err != nil {
		return curve.Amounts{}, err
	}
	return curve.Amounts{X: values[0], Y: values[1]}, cmp.Or(positive(name+"[0]", values[0]), positive(name+"[1]", values[1]))
}

// or returns an optional argument, or its default.
func or[T any](v *T, fallback T) T {
	if v == nil {
		return fallback
	}
	return *v
}
