package globals

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/dop251/goja"
)

// exactDigits is how many significant digits any number holds without loss.
const exactDigits = 15

// formatUnits turns base units into a decimal string: 1500000n and 6 give "1.5".
func (r realm) formatUnits(call goja.FunctionCall) goja.Value {
	amount := r.readAmount("formatUnits", call.Argument(0))
	if amount.places() > 0 {
		panic(r.rangeError("formatUnits: %.80s is not a whole number of base units; parseUnits converts the other way", amount))
	}
	return r.ToValue(amount.shift(-r.readDecimals("formatUnits", call.Argument(1))).String())
}

// parseUnits turns a decimal amount into base units. It never rounds.
func (r realm) parseUnits(call goja.FunctionCall) goja.Value {
	amount := r.readAmount("parseUnits", call.Argument(0))
	decimals := r.readDecimals("parseUnits", call.Argument(1))
	if amount.places() > decimals {
		panic(r.rangeError("parseUnits: %.80s has more than %d decimals: round it first, as with toFixed(%[2]d)", amount, decimals))
	}
	units, _ := new(big.Int).SetString(amount.shift(decimals).String(), 10) // a whole number by now
	return r.ToValue(units)
}

// readAmount refuses a number that may have lost digits. A round one such as
// 1e18 has lost none, though it is past the safe integers.
func (r realm) readAmount(caller string, v goja.Value) decimal {
	if !goja.IsBigInt(v) && !goja.IsString(v) && !goja.IsNumber(v) {
		panic(r.NewTypeError("%s: the amount must be a bigint, a string or a number, not %.40s", caller, v.String()))
	}
	amount, ok := parseAmount(strings.TrimSpace(v.String()))
	if !ok {
		panic(r.NewTypeError("%s: %.80q is not a decimal or 0x number", caller, v.String()))
	}
	if goja.IsNumber(v) && len(amount.digits) > exactDigits && max(v.ToFloat(), -v.ToFloat()) >= 1<<53 {
		panic(r.rangeError("%s: the number %s may have lost digits: pass the amount as a bigint or a string", caller, v))
	}
	return amount
}

func parseAmount(text string) (decimal, bool) {
	unsigned, negative := strings.CutPrefix(strings.ToLower(text), "-")
	hex, ok := strings.CutPrefix(unsigned, "0x")
	if !ok {
		return parseDecimal(text)
	}
	n, ok := new(big.Int).SetString(hex, 16)
	if !ok || strings.ContainsAny(hex, "+-") {
		return decimal{}, false
	}
	amount, ok := parseDecimal(n.String())
	amount.negative = negative
	return amount, ok
}

// readDecimals has no default: a token's missing decimals must not pass for 18.
func (r realm) readDecimals(caller string, v goja.Value) int {
	switch text := v.String(); text {
	case "wei":
		return 0
	case "gwei":
		return 9
	case "ether":
		return 18
	default:
		n, err := strconv.ParseUint(text, 10, 8)
		if err != nil {
			panic(r.rangeError(`%s: decimals must be a whole number from 0 to 255, "gwei" or "ether", not %.40q`, caller, text))
		}
		return int(n)
	}
}
