package defillama

import (
	"encoding/json"
	"errors"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
)

// values holds a call's arguments by name, as the API wants them written.
type values map[string]string

// read returns the arguments of a call, with their defaults.
func (e *endpoint) read(args json.RawMessage) (values, error) {
	given := make(values, len(e.args))
	for _, a := range e.args {
		raw := rawjson.Get(args, a.name)
		if raw == nil {
			raw = a.fallback
		}
		if raw == nil {
			continue
		}
		value, err := a.kind.write(raw)
		if err != nil {
			return nil, mounts.BadArgumentf("%s: %v", a.name, err)
		}
		given[a.name] = value
	}
	return given, nil
}

func (k kind) write(raw json.RawMessage) (string, error) {
	switch k {
	case timeKind:
		return unixSeconds(scalar(raw))
	case coinsKind:
		return coinList(raw)
	case coinTimeKind:
		return coinTimes(raw)
	case idKind:
		value := strings.TrimSpace(scalar(raw))
		if !isDigits(value) {
			return "", errors.New(`want a numeric id, such as 1; resolveStablecoin("USDT") gives a stablecoin's`)
		}
		return value, nil
	default:
		return scalar(raw), nil
	}
}

// scalar returns the text of a JSON string, number or boolean.
func scalar(raw json.RawMessage) string {
	if rawjson.Kind(raw) == '"' {
		return rawjson.String(raw)
	}
	return string(raw)
}

func isDigits(s string) bool { return s != "" && strings.Trim(s, "0123456789") == "" }

// firstMillis parts seconds from milliseconds: as seconds it is the year 5138,
// and as milliseconds 1973.
const firstMillis = 1e11

// firstSeconds, in 2001, is older than any chain. A smaller number is a
// mistake, such as a block number or a duration.
const firstSeconds = 1e9

// unixSeconds reads seconds, milliseconds or ISO text. Text without a zone is UTC.
func unixSeconds(value string) (string, error) {
	value = strings.TrimSpace(value)
	seconds, err := strconv.ParseFloat(value, 64)
	if seconds >= firstMillis {
		seconds /= 1000
	}
	switch {
	case err != nil:
		seconds = isoSeconds(value)
	case seconds < firstSeconds:
		// "2024" and "20240131" are ISO text too.
		if seconds = isoSeconds(value); !strings.HasPrefix(value, "20") {
			seconds = math.NaN()
		}
	}
	if math.IsNaN(seconds) || seconds < 0 || seconds >= firstMillis {
		return "", errors.New(`want a time since 2001: Unix seconds or milliseconds, ISO text such as "2024-01-31", or a Date`)
	}
	return strconv.FormatInt(int64(seconds), 10), nil
}

func isoSeconds(value string) float64 {
	value = strings.Replace(value, " ", "T", 1)
	for _, clock := range []string{"T15:04:05Z07:00", "T15:04:05Z0700", "T15:04Z07:00", "T15:04:05", "T15:04", ""} {
		if t, err := time.Parse(time.DateOnly+clock, value); err == nil {
			return float64(t.Unix())
		}
	}
	for _, layout := range []string{"2006", "2006-01", "20060102"} {
		if t, err := time.Parse(layout, value); err == nil {
			return float64(t.Unix())
		}
	}
	return math.NaN()
}

func coinList(raw json.RawMessage) (string, error) {
	parts := strings.Split(rawjson.String(raw), ",")
	for element := range rawjson.Elements(raw) {
		parts = append(parts, strings.Split(rawjson.String(element), ",")...)
	}
	var coins []string
	for _, part := range parts {
		if coin := strings.TrimSpace(part); coin != "" {
			coins = append(coins, coin)
		}
	}
	if coins == nil {
		return "", errors.New(`want at least one coin, such as "coingecko:ethereum"`)
	}
	return strings.Join(coins, ","), nil
}

// coinTimes reads an object of coins and times, or the same as JSON text.
func coinTimes(raw json.RawMessage) (string, error) {
	malformed := errors.New(`want times for each coin, such as {"coingecko:ethereum": [1700000000]}`)
	if rawjson.Kind(raw) == '"' {
		raw = json.RawMessage(rawjson.String(raw))
	}
	var coins rawjson.Object
	count := 0
	for coin, times := range rawjson.Members(raw) {
		var all []json.RawMessage
		for t := range rawjson.Elements(times) {
			seconds, err := unixSeconds(scalar(t))
			if err != nil {
				return "", err
			}
			all = append(all, json.RawMessage(seconds))
		}
		if all == nil {
			return "", malformed
		}
		coins.Add(coin, rawjson.Array(all))
		count++
	}
	if count == 0 || !rawjson.Valid(raw) {
		return "", malformed
	}
	return string(coins.JSON()), nil
}
