package globals

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dop251/goja"
)

// A numberFormat holds Intl.NumberFormat's options. It formats as en-US for any
// locale, as ECMA-402 does for a locale that it has no data for.
type numberFormat struct {
	style, notation, signDisplay string
	currency, symbol             string
	accounting, longCompact      bool
	groupFrom                    int // the fewest whole digits that get commas; 0 for never
	minWhole                     int
	rounding
}

// rounding says which digits to keep. Either pair of limits may be unset.
type rounding struct {
	minPlaces, maxPlaces           int
	minSignificant, maxSignificant int
	mode                           string
	lessPrecision, stripIfInteger  bool
}

// numberFormatter takes Intl.NumberFormat's options and returns [format, resolved].
func (r realm) numberFormatter(call goja.FunctionCall) goja.Value {
	f := r.readNumberFormat(call.Argument(0))
	resolved := r.NewObject()
	check(resolved.Set("style", f.style))
	check(resolved.Set("notation", f.notation))
	if f.maxPlaces != unset {
		check(resolved.Set("minimumFractionDigits", f.minPlaces))
		check(resolved.Set("maximumFractionDigits", f.maxPlaces))
	}
	return r.NewArray(r.named("format", func(r realm, call goja.FunctionCall) goja.Value {
		return r.ToValue(f.format(toDecimal(call.Argument(0))))
	}), resolved)
}

func (r realm) readNumberFormat(value goja.Value) numberFormat {
	o := r.options(value)
	f := numberFormat{
		style:       o.choice("style", "decimal", "decimal", "currency", "percent"),
		notation:    o.choice("notation", "standard", "standard", "compact", "scientific", "engineering"),
		signDisplay: o.choice("signDisplay", "auto", "auto", "always", "exceptZero", "negative", "never"),
		longCompact: o.choice("compactDisplay", "short", "short", "long") == "long",
		minWhole:    orDefault(o.integer("minimumIntegerDigits", 1, 21), 1),
	}
	minPlaces, maxPlaces := 0, 3
	switch f.style {
	case "percent":
		maxPlaces = 0
	case "currency":
		f.readCurrency(o)
		minPlaces = currencyPlaces(f.currency)
		maxPlaces = minPlaces
	}
	f.rounding = readRounding(o, minPlaces, maxPlaces, f.notation == "compact")
	switch grouping := o.get("useGrouping"); {
	case grouping != nil && !grouping.ToBoolean():
	case grouping == nil && f.notation == "compact", grouping != nil && grouping.String() == "min2":
		f.groupFrom = 5
	default:
		f.groupFrom = 4
	}
	return f
}

func (f *numberFormat) readCurrency(o options) {
	code := o.get("currency")
	if code == nil {
		panic(o.realm.NewTypeError(`style "currency" needs a currency, such as currency: "USD"`))
	}
	f.currency = strings.ToUpper(code.String())
	if len(f.currency) != 3 || strings.TrimFunc(f.currency, isCapital) != "" {
		panic(o.realm.rangeError(`currency %.40q is not a three-letter code such as "USD": format the number alone and append the symbol`, code.String()))
	}
	f.symbol = currencySymbol(f.currency, o.choice("currencyDisplay", "symbol", "symbol", "narrowSymbol", "code"))
	f.accounting = o.choice("currencySign", "standard", "standard", "accounting") == "accounting"
	f.longCompact = false
}

// readRounding follows SetNumberFormatDigitOptions of ECMA-402.
func readRounding(o options, minDefault, maxDefault int, compact bool) rounding {
	o.choice("roundingIncrement", "1", "1")
	priority := o.choice("roundingPriority", "auto", "auto", "morePrecision", "lessPrecision")
	r := rounding{
		minPlaces:      o.integer("minimumFractionDigits", 0, 100),
		maxPlaces:      o.integer("maximumFractionDigits", 0, 100),
		minSignificant: o.integer("minimumSignificantDigits", 1, 21),
		mode:           o.choice("roundingMode", "halfExpand", "ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfExpand", "halfTrunc", "halfEven"),
		lessPrecision:  priority == "lessPrecision",
		stripIfInteger: o.choice("trailingZeroDisplay", "auto", "auto", "stripIfInteger") != "auto",
	}
	r.maxSignificant = o.integer("maximumSignificantDigits", max(r.minSignificant, 1), 21)
	significant := r.minSignificant != unset || r.maxSignificant != unset
	if significant || priority != "auto" {
		r.minSignificant, r.maxSignificant = orDefault(r.minSignificant, 1), orDefault(r.maxSignificant, 21)
	}
	switch {
	case priority == "auto" && significant:
		r.minPlaces, r.maxPlaces = unset, unset
	case priority == "auto" && compact && r.minPlaces == unset && r.maxPlaces == unset:
		r.minPlaces, r.maxPlaces, r.minSignificant, r.maxSignificant = 0, 0, 1, 2
	case r.maxPlaces == unset:
		r.minPlaces = orDefault(r.minPlaces, minDefault)
		r.maxPlaces = max(r.minPlaces, maxDefault)
	case r.minPlaces > r.maxPlaces:
		panic(o.realm.rangeError("maximumFractionDigits must not be less than minimumFractionDigits"))
	default:
		r.minPlaces = orDefault(r.minPlaces, min(minDefault, r.maxPlaces))
	}
	return r
}

// apply returns d rounded, and how many places it must show.
func (r rounding) apply(d decimal) (decimal, int) {
	places, show := r.maxPlaces, r.minPlaces
	bySignificance := r.maxSignificant - 1 - d.magnitude()
	if r.maxSignificant != unset && (places == unset || (bySignificance >= places) != r.lessPrecision) {
		d = d.round(bySignificance, r.mode)
		show = r.minSignificant - 1 - d.magnitude()
	} else {
		d = d.round(places, r.mode)
	}
	if r.stripIfInteger && d.places() == 0 {
		show = 0
	}
	return d, show
}

func (f numberFormat) format(d decimal) string {
	text := d.special
	if text == "" {
		d, text = f.digits(d)
	}
	abbreviated := f.notation == "compact" && strings.ContainsAny(text, "KMBT")
	switch {
	case f.style == "percent":
		text += "%"
	case f.symbol != "" && isCapital(rune(f.symbol[len(f.symbol)-1])) && d.special == "":
		text = f.symbol + "\u00a0" + text
	default:
		text = f.symbol + text
	}
	sign := f.sign(d)
	if f.accounting && sign == "-" && !abbreviated {
		return "(" + text + ")"
	}
	return sign + text
}

// digits returns a finite number as rounded, and its text without sign or unit.
func (f numberFormat) digits(d decimal) (decimal, string) {
	if f.style == "percent" {
		d = d.shift(2)
	}
	exponent := f.exponent(d.magnitude())
	rounded, places := f.apply(d.shift(-exponent))
	// Rounding may carry into the next unit: 999,999 is 1M, not 1000K.
	if next := f.exponent(rounded.magnitude() + exponent); rounded.digits != "" && next > exponent {
		exponent = next
		rounded, places = f.apply(d.shift(-exponent))
	}
	text, fraction := rounded.split(f.minWhole, places)
	if f.groupFrom > 0 && len(text) >= f.groupFrom {
		text = group(text)
	}
	if fraction != "" {
		text += "." + fraction
	}
	return rounded, text + f.suffix(exponent)
}

func (f numberFormat) exponent(magnitude int) int {
	thousands := magnitude - (magnitude%3+3)%3
	switch f.notation {
	case "scientific":
		return magnitude
	case "engineering":
		return thousands
	case "compact":
		return min(max(thousands, 0), 12)
	default:
		return 0
	}
}

func (f numberFormat) suffix(exponent int) string {
	switch {
	case f.notation == "standard":
		return ""
	case f.notation != "compact":
		return "E" + strconv.Itoa(exponent)
	case f.longCompact:
		return [...]string{"", " thousand", " million", " billion", " trillion"}[exponent/3]
	default:
		return [...]string{"", "K", "M", "B", "T"}[exponent/3]
	}
}

func (f numberFormat) sign(d decimal) string {
	zero := d.digits == "" && d.special != "∞"
	switch {
	case f.signDisplay == "never", zero && (f.signDisplay == "exceptZero" || f.signDisplay == "negative"):
		return ""
	case d.negative:
		return "-"
	case f.signDisplay == "always", f.signDisplay == "exceptZero":
		return "+"
	default:
		return ""
	}
}

func group(whole string) string {
	grouped := make([]byte, 0, len(whole)*4/3)
	for i := range len(whole) {
		if i > 0 && (len(whole)-i)%3 == 0 {
			grouped = append(grouped, ',')
		}
		grouped = append(grouped, whole[i])
	}
	return string(grouped)
}

func isCapital(r rune) bool { return 'A' <= r && r <= 'Z' }

// currencyPlaces returns a currency's minor units, after ISO 4217.
func currencyPlaces(code string) int {
	switch code {
	case "BIF", "CLP", "DJF", "GNF", "ISK", "JPY", "KMF", "KRW", "PYG", "RWF", "UGX", "VND", "VUV", "XAF", "XOF", "XPF":
		return 0
	case "BHD", "JOD", "KWD", "LYD", "OMR", "TND":
		return 3
	default:
		return 2
	}
}

// currencySymbol returns the code itself for a currency with no en-US symbol.
func currencySymbol(code, display string) string {
	codes := []string{"USD", "EUR", "GBP", "JPY", "INR", "KRW", "ILS", "VND", "PHP", "BRL", "CNY", "CAD", "AUD", "MXN", "HKD", "NZD", "TWD"}
	symbols := []string{"$", "€", "£", "¥", "₹", "₩", "₪", "₫", "₱", "R$", "CN¥", "CA$", "A$", "MX$", "HK$", "NZ$", "NT$"}
	switch i := slices.Index(codes, code); {
	case i < 0 || display == "code":
		return code
	case display == "narrowSymbol" && code != "BRL":
		return strings.TrimLeftFunc(symbols[i], isCapital)
	default:
		return symbols[i]
	}
}
