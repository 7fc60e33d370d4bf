package tradingapi

import (
	"errors"
	"math/big"
	"strings"
)

// A number is an unsigned 256-bit integer. The service writes them as JSON
// numbers, as decimal strings, and as hex with leading zeros. Absent or null is zero.
type number struct{ value *big.Int }

var errNumber = errors.New("an amount is not an unsigned 256-bit integer")

func (n *number) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	digits, base := strings.Trim(string(data), `"`), 10
	if rest, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = rest, 16
	}
	if len(digits) > 100 || strings.ContainsAny(digits, "+-") {
		return errNumber
	}
	value, ok := new(big.Int).SetString(digits, base)
	if !ok || value.BitLen() > 256 {
		return errNumber
	}
	n.value = value
	return nil
}

// Int returns the number, which the caller must not change.
func (n *number) Int() *big.Int {
	if n.value == nil {
		return new(big.Int)
	}
	return n.value
}
