package globals

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/dop251/goja"
	"golang.org/x/text/collate"
	"golang.org/x/text/language"
	"golang.org/x/text/unicode/norm"
)

// installMethods adds to the built-in classes, and replaces the methods whose
// goja versions ignore or misread their locale and options.
func (r realm) installMethods() {
	prototype := func(class string) *goja.Object {
		return r.Get(class).ToObject(r.Runtime).Get("prototype").ToObject(r.Runtime)
	}
	replace := func(object *goja.Object, name string, f function) {
		check(define(object, name, r.named(name, f)))
	}
	number, bigInt, date := prototype("Number"), prototype("BigInt"), prototype("Date")
	replace(number, "toLocaleString", numberToLocaleString(number))
	replace(bigInt, "toLocaleString", numberToLocaleString(bigInt))
	replace(date, "toLocaleString", dateToLocaleString(date, dateFields|timeFields))
	replace(date, "toLocaleDateString", dateToLocaleString(date, dateFields))
	replace(date, "toLocaleTimeString", dateToLocaleString(date, timeFields))
	replace(prototype("String"), "localeCompare", localeCompare(collators{}))
	replace(prototype("Array"), "toLocaleString", realm.arrayToLocaleString)
	r.defineLazy(r.Get("Array").ToObject(r.Runtime), "fromAsync", script("fromAsync"))
}

func numberToLocaleString(prototype *goja.Object) function {
	return func(r realm, call goja.FunctionCall) goja.Value {
		value := r.call(prototype.Get("valueOf"), call.This)
		r.checkNumberLocale(call)
		return r.ToValue(r.readNumberFormat(call.Argument(1)).format(toDecimal(value)))
	}
}

// checkNumberLocale throws unless its first argument asks for English, or for
// nothing: 1,234 is another number to a reader who asked for German.
func (r realm) checkNumberLocale(call goja.FunctionCall) goja.Value {
	if locales := call.Argument(0); !absent(locales) {
		first, _, _ := strings.Cut(locales.String(), ",")
		switch tongue, _, _ := strings.Cut(strings.ToLower(first), "-"); tongue {
		case "", "en", "default":
		default:
			panic(r.rangeError(`numbers are formatted only as "en-US", not %.40q: use that, and replace the separators yourself`, first))
		}
	}
	return goja.Undefined()
}

func dateToLocaleString(prototype *goja.Object, defaults fields) function {
	return func(r realm, call goja.FunctionCall) goja.Value {
		ms := r.call(prototype.Get("getTime"), call.This).ToFloat()
		if math.IsNaN(ms) {
			return r.ToValue("Invalid Date")
		}
		return r.ToValue(r.readDateFormat(call.Argument(0), call.Argument(1), defaults, defaults).format(ms))
	}
}

func (r realm) arrayToLocaleString(call goja.FunctionCall) goja.Value {
	array := call.This.ToObject(r.Runtime)
	length := array.Get("length")
	var text strings.Builder
	for i := int64(0); length != nil && i < length.ToInteger(); i++ {
		if i > 0 {
			text.WriteByte(',')
		}
		if item := array.Get(r.ToValue(i).String()); !absent(item) && !goja.IsNull(item) {
			method := item.ToObject(r.Runtime).Get("toLocaleString")
			text.WriteString(r.call(method, item, call.Argument(0), call.Argument(1)).String())
		}
	}
	return r.ToValue(text.String())
}

type collation struct {
	numeric     bool
	sensitivity string
}

// collators keeps a runtime's collators, since a sort asks for one at each comparison.
type collators map[collation]*collate.Collator

func (r realm) readCollation(value goja.Value) collation {
	o := r.options(value)
	return collation{o.flag("numeric"), o.choice("sensitivity", "variant", "base", "accent", "case", "variant")}
}

func (cs collators) compare(c collation, a, b goja.Value) int {
	if cs[c] == nil {
		var options []collate.Option
		if c.sensitivity == "base" || c.sensitivity == "case" {
			options = append(options, collate.IgnoreDiacritics)
		}
		if c.sensitivity == "base" || c.sensitivity == "accent" {
			options = append(options, collate.IgnoreCase)
		}
		cs[c] = collate.New(language.Und, options...)
	}
	return cs[c].CompareString(c.prepare(a.String()), c.prepare(b.String()))
}

// prepare decomposes accents, and drops them where they must not count: the
// collator would still give them a weight at the level that tells case.
func (c collation) prepare(s string) string {
	s = norm.NFD.String(s)
	if c.numeric {
		s = orderNumbers(s)
	}
	if c.sensitivity != "case" {
		return s
	}
	return strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return r
	}, s)
}

// orderNumbers puts its length before each run of digits, so that 10 follows 9.
// It stands in for collate.Numeric, which sorts "1.0.5" after "1.2.5".
func orderNumbers(s string) string {
	const digits = "0123456789"
	var out []byte
	for {
		start := strings.IndexAny(s, digits)
		if start < 0 {
			return string(out) + s
		}
		rest := strings.TrimLeft(s[start:], digits)
		number := strings.TrimLeft(s[start:len(s)-len(rest)], "0")
		length := strconv.Itoa(len(number))
		out = fmt.Appendf(out, "%s%d%s%s", s[:start], len(length), length, number)
		s = rest
	}
}

func localeCompare(cs collators) function {
	return func(r realm, call goja.FunctionCall) goja.Value {
		if absent(call.This) || goja.IsNull(call.This) {
			panic(r.NewTypeError("localeCompare was called on %s", call.This))
		}
		return r.ToValue(cs.compare(r.readCollation(call.Argument(2)), call.This, call.Argument(0)))
	}
}

// comparer takes Intl.Collator's options and returns its compare function.
func (r realm) comparer(call goja.FunctionCall) goja.Value {
	c, cs := r.readCollation(call.Argument(0)), collators{}
	return r.named("compare", func(r realm, call goja.FunctionCall) goja.Value {
		return r.ToValue(cs.compare(c, call.Argument(0), call.Argument(1)))
	})
}
