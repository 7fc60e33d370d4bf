package globals

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/dop251/goja"
)

// fields names the halves of a formatted date.
type fields int

const (
	dateFields fields = 1 << iota
	timeFields
)

// maxTime is the range of a Date, in milliseconds either side of 1970.
const maxTime = 8.64e15

// A dateFormat holds Intl.DateTimeFormat's options, for en-US in UTC. An empty
// field is not shown.
type dateFormat struct {
	weekday, year, month, day       string
	hour, minute, second, zone      string
	fractionDigits                  int
	hourCycle, dateStyle, timeStyle string
}

// dateFormatter takes Intl.DateTimeFormat's arguments and returns a function
// that formats a time in milliseconds.
func (r realm) dateFormatter(call goja.FunctionCall) goja.Value {
	f := r.readDateFormat(call.Argument(0), call.Argument(1), dateFields|timeFields, dateFields)
	return r.named("format", func(r realm, call goja.FunctionCall) goja.Value {
		ms := call.Argument(0).ToFloat()
		if math.IsNaN(ms) || math.Abs(ms) > maxTime {
			panic(r.rangeError("Invalid time value: pass a Date or milliseconds"))
		}
		return r.ToValue(f.format(ms))
	})
}

// readDateFormat shows the default fields unless the options name a required one.
func (r realm) readDateFormat(locales, value goja.Value, required, defaults fields) dateFormat {
	o := r.options(value)
	r.requireUSAndUTC(locales, o.get("timeZone"))
	f := dateFormat{
		weekday:        o.choice("weekday", "", "long", "short", "narrow"),
		year:           o.choice("year", "", "numeric", "2-digit"),
		month:          o.choice("month", "", "numeric", "2-digit", "long", "short", "narrow"),
		day:            o.choice("day", "", "numeric", "2-digit"),
		hour:           o.choice("hour", "", "numeric", "2-digit"),
		minute:         o.choice("minute", "", "numeric", "2-digit"),
		second:         o.choice("second", "", "numeric", "2-digit"),
		zone:           o.choice("timeZoneName", "", "short", "long"),
		fractionDigits: orDefault(o.integer("fractionalSecondDigits", 1, 3), 0),
		hourCycle:      o.choice("hourCycle", "h12", "h12", "h23"),
		dateStyle:      o.choice("dateStyle", "", "full", "long", "medium", "short"),
		timeStyle:      o.choice("timeStyle", "", "full", "long", "medium", "short"),
	}
	if o.flag("hour12") {
		f.hourCycle = "h12"
	} else if o.get("hour12") != nil {
		f.hourCycle = "h23"
	}
	switch {
	case f.dateStyle != "" || f.timeStyle != "":
		if f.shown() != 0 || f.zone != "" {
			panic(r.NewTypeError("dateStyle and timeStyle cannot be mixed with fields such as year or hour"))
		}
		f.expandStyles()
	case f.shown()&required == 0:
		if defaults&dateFields != 0 {
			f.year, f.month, f.day = "numeric", "numeric", "numeric"
		}
		if defaults&timeFields != 0 {
			f.hour, f.minute, f.second = "numeric", "numeric", "numeric"
		}
	}
	return f
}

// requireUSAndUTC refuses to fall back: 3/4/2026 is another day to a reader who
// asked for en-GB, and 9:00 another moment to one who asked for Tokyo.
func (r realm) requireUSAndUTC(locales, zone goja.Value) {
	if !absent(locales) {
		first, _, _ := strings.Cut(locales.String(), ",")
		if !slices.Contains([]string{"", "en", "en-us", "default"}, strings.ToLower(first)) {
			panic(r.rangeError(`dates are formatted only as "en-US", not %.40q: use that, or toISOString()`, first))
		}
	}
	if zone != nil && !slices.Contains([]string{"utc", "gmt", "etc/utc", "etc/gmt"}, strings.ToLower(zone.String())) {
		panic(r.rangeError(`timeZone %.40q is not available: use "UTC", and add the offset to the date yourself`, zone.String()))
	}
}

func (f *dateFormat) shown() (shown fields) {
	if f.weekday+f.year+f.month+f.day != "" {
		shown |= dateFields
	}
	if f.hour+f.minute+f.second != "" || f.fractionDigits > 0 {
		shown |= timeFields
	}
	return shown
}

func (f *dateFormat) expandStyles() {
	switch f.dateStyle {
	case "full":
		f.weekday, f.year, f.month, f.day = "long", "numeric", "long", "numeric"
	case "long":
		f.year, f.month, f.day = "numeric", "long", "numeric"
	case "medium":
		f.year, f.month, f.day = "numeric", "short", "numeric"
	case "short":
		f.year, f.month, f.day = "2-digit", "numeric", "numeric"
	}
	switch f.timeStyle {
	case "full":
		f.hour, f.minute, f.second, f.zone = "numeric", "numeric", "numeric", "long"
	case "long":
		f.hour, f.minute, f.second, f.zone = "numeric", "numeric", "numeric", "short"
	case "medium":
		f.hour, f.minute, f.second = "numeric", "numeric", "numeric"
	case "short":
		f.hour, f.minute = "numeric", "numeric"
	}
}

func (f dateFormat) format(ms float64) string {
	t := time.UnixMilli(int64(ms)).UTC()
	glue := ", "
	switch {
	case f.month == "long":
		glue = " at "
	case f.year+f.month+f.day+f.zone == "" && f.hour != "" && f.fractionDigits == 0 && (f.minute != "" || f.hourCycle == "h12"):
		glue = " "
	}
	zone := "UTC"
	if f.zone != "short" {
		zone = when(f.zone, "Coordinated Universal Time")
	}
	return join(glue, f.date(t), join(" ", f.clock(t), zone))
}

func (f dateFormat) date(t time.Time) string {
	weekday := word(f.weekday, t.Weekday().String())
	// Years before 1 count backwards, as in 44 BC.
	year, day := numeral(f.year, max(t.Year(), 1-t.Year())), numeral(f.day, t.Day())
	switch {
	case f.month == "":
		return join(" ", year, day, weekday)
	case f.month == "numeric" || f.month == "2-digit":
		return join(", ", weekday, join("/", numeral(f.month, int(t.Month())), day, year))
	case f.day == "":
		return join(" ", word(f.month, t.Month().String()), year, weekday)
	default:
		return join(", ", weekday, word(f.month, t.Month().String())+" "+day, year)
	}
}

func (f dateFormat) clock(t time.Time) string {
	hour, period := numeral(f.hour, (t.Hour()+11)%12+1), t.Format("PM")
	if f.hourCycle == "h23" {
		hour, period = numeral(when(f.hour, "2-digit"), t.Hour()), ""
	}
	text := join(":", hour, when(f.minute, t.Format("04")), when(f.second, t.Format("05")))
	if f.hour == "" && len(text) == 2 {
		text = strings.TrimPrefix(text, "0")
	}
	return join(" ", join(".", text, t.Format(".000")[1:1+f.fractionDigits]), when(f.hour, period))
}

// when returns text if a field is shown.
func when(field, text string) string {
	if field == "" {
		return ""
	}
	return text
}

func numeral(width string, n int) string {
	if width == "2-digit" {
		return fmt.Sprintf("%02d", n%100)
	}
	return when(width, strconv.Itoa(n))
}

func word(width, name string) string {
	switch width {
	case "short":
		return name[:3]
	case "narrow":
		return name[:1]
	default:
		return when(width, name)
	}
}

// join joins the parts that are not empty.
func join(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}
