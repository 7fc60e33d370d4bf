package text

import (
	"math/big"
	"strings"
)

// Units writes an amount of base units in whole tokens, exactly: "0.0198".
func Units(value *big.Int, decimals int) string {
	digits := new(big.Int).Abs(value).String()
	digits = strings.Repeat("0", max(0, decimals+1-len(digits))) + digits
	point := len(digits) - max(decimals, 0)
	s := strings.TrimSuffix(digits[:point]+"."+strings.TrimRight(digits[point:], "0"), ".")
	if value.Sign() < 0 {
		return "-" + s
	}
	return s
}
