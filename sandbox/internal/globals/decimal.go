package globals

import (
	"strconv"
	"strings"

	"github.com/dop251/goja"
)

// maxExponent bounds how many zeros a short text can ask for.
const maxExponent = 1000

// A decimal is the exact number 0.digits × 10^point. Its digits neither start
// nor end with a zero, so zero has none.
type decimal struct {
	negative bool
	digits   string
	point    int
	special  string // "NaN" or "∞", in place of digits
}

// parseDecimal reads text such as -12, .5 and 1.5e-7.
func parseDecimal(text string) (decimal, bool) {
	var d decimal
	if text != "" && (text[0] == '-' || text[0] == '+') {
		d.negative, text = text[0] == '-', text[1:]
	}
	if i := strings.IndexAny(text, "eE"); i >= 0 {
		exponent, err := strconv.Atoi(text[i+1:])
		if err != nil || exponent < -maxExponent || exponent > maxExponent {
			return decimal{}, false
		}
		d.point, text = exponent, text[:i]
	}
	whole, fraction, _ := strings.Cut(text, ".")
	all := whole + fraction
	if all == "" || strings.Trim(all, "0123456789") != "" {
		return decimal{}, false
	}
	d.digits = strings.TrimLeft(all, "0")
	d.point += len(d.digits) - len(fraction)
	return d.trim(), true
}

// toDecimal converts as Intl does: a BigInt or a string keeps all its digits,
// and a number has the digits that it prints with.
func toDecimal(v goja.Value) decimal {
	if goja.IsBigInt(v) || goja.IsString(v) {
		if d, ok := parseDecimal(strings.TrimSpace(v.String())); ok {
			return d
		}
	}
	text := strconv.FormatFloat(v.ToFloat(), 'e', -1, 64)
	if d, ok := parseDecimal(text); ok {
		return d
	}
	if text == "NaN" {
		return decimal{special: text}
	}
	return decimal{negative: text == "-Inf", special: "∞"}
}

func (d decimal) trim() decimal {
	if d.digits = strings.TrimRight(d.digits, "0"); d.digits == "" {
		d.point = 0
	}
	return d
}

// shift multiplies by 10^n.
func (d decimal) shift(n int) decimal {
	d.point += n
	return d.trim()
}

// magnitude is the power of ten of the first digit.
func (d decimal) magnitude() int {
	if d.digits == "" {
		return 0
	}
	return d.point - 1
}

// places is the number of digits after the point.
func (d decimal) places() int { return max(0, len(d.digits)-d.point) }

// round keeps the given number of places, which may be negative.
func (d decimal) round(places int, mode string) decimal {
	keep := d.point + places
	if d.digits == "" || keep >= len(d.digits) {
		return d
	}
	up := d.roundsUp(keep, mode)
	d.digits = d.digits[:max(keep, 0)]
	if !up {
		return d.trim()
	}
	if head := strings.TrimRight(d.digits, "9"); head != "" {
		d.digits = head[:len(head)-1] + string(head[len(head)-1]+1)
	} else {
		d.digits, d.point = "1", max(d.point, -places)+1
	}
	return d
}

// roundsUp reports whether dropping the digits from keep on, which are not all
// zero, moves away from zero under one of Intl's rounding modes.
func (d decimal) roundsUp(keep int, mode string) bool {
	if strings.HasPrefix(mode, "half") && (keep < 0 || d.digits[keep:] != "5") {
		return keep >= 0 && d.digits[keep] >= '5'
	}
	switch mode {
	case "ceil", "halfCeil":
		return !d.negative
	case "floor", "halfFloor":
		return d.negative
	case "trunc", "halfTrunc":
		return false
	case "halfEven":
		return keep > 0 && (d.digits[keep-1]-'0')%2 == 1
	default:
		return true
	}
}

// split returns the digits before and after the point, padded with zeros.
func (d decimal) split(minWhole, minPlaces int) (whole, fraction string) {
	padded := zeros(-d.point) + d.digits + zeros(d.point-len(d.digits))
	whole, fraction = padded[:max(d.point, 0)], padded[max(d.point, 0):]
	return zeros(minWhole-len(whole)) + whole, fraction + zeros(minPlaces-len(fraction))
}

// String returns the plain form, with no exponent and no negative zero.
func (d decimal) String() string {
	text, fraction := d.split(1, 0)
	if fraction != "" {
		text += "." + fraction
	}
	if d.negative && d.digits != "" {
		return "-" + text
	}
	return text
}

func zeros(n int) string { return strings.Repeat("0", max(n, 0)) }
