package profiles

import (
	"strconv"
	"strings"
)

func readPolicy(f field) Policy {
	f.only("write", "chain", "approval", "plan_ttl", "budgets")
	p := Policy{
		Write:    oneOf(f.get("write"), "allow", "approve", "deny"),
		Chain:    oneOf(f.get("chain"), "approve", "deny"),
		Approval: oneOf(f.get("approval"), "human", "client"),
		PlanTTL:  required(f.get("plan_ttl"), field.duration),
	}
	for _, item := range f.get("budgets").items() {
		p.Budgets = append(p.Budgets, readBudget(item))
	}
	return p
}

func readBudget(f field) Budget {
	f.only("chain", "per_day", "tools", "recipients", "spenders", "max_slippage")
	b := Budget{
		Chain:       strings.ToLower(required(f.get("chain"), field.word)),
		PerDay:      readPerDay(f.get("per_day")),
		Tools:       required(f.get("tools"), field.words),
		Recipients:  required(f.get("recipients"), field.words),
		Spenders:    required(f.get("spenders"), field.words),
		MaxSlippage: required(f.get("max_slippage"), field.percentage),
	}
	switch {
	case b.Chain == "":
		f.failf("needs a chain, such as ethereum")
	case len(b.PerDay) == 0:
		f.failf("needs per_day, such as {USDC: 100, ETH: 0.01}")
	case len(b.Tools) == 0:
		f.failf("needs tools, such as [uniswap.swap]")
	}
	return b
}

func readPerDay(f field) map[string]string {
	const want = "a number of whole tokens, such as 100 or 0.01"
	amounts, seen := map[string]string{}, map[string]bool{}
	for _, token := range f.keys() {
		amount := f.get(token)
		if seen[strings.ToLower(token)] {
			amount.failf("duplicate token; keep one")
		}
		seen[strings.ToLower(token)] = true
		amounts[token] = required(amount, func(f field) string {
			return scalar(f, want, func(text string) (string, bool) { return text, isDecimal(text) })
		})
		if amounts[token] == "" {
			amount.failf("should be %s", want)
		}
	}
	return amounts
}

// isDecimal accepts digits, with at most one point between them.
func isDecimal(text string) bool {
	whole, fraction, pointed := strings.Cut(text, ".")
	return whole != "" && pointed == (fraction != "") && strings.Trim(whole+fraction, "0123456789") == ""
}

// percentage returns a fraction. It insists on the sign: a bare 1 could mean 1% or 100%.
func (f field) percentage() float64 {
	return scalar(f, "a percentage above 0% and up to 100%, with its sign, such as 1% or 0.5%", func(text string) (float64, bool) {
		number, signed := strings.CutSuffix(text, "%")
		number = strings.TrimSpace(number)
		fraction, err := strconv.ParseFloat(number+"e-2", 64) // Dividing would round twice.
		return fraction, signed && isDecimal(number) && err == nil && fraction > 0 && fraction <= 1
	})
}

// words reads a list of names, none of them empty.
func (f field) words() []string {
	var list []string
	for _, item := range f.items() {
		word := item.word()
		if word == "" && len(f.r.missing) == 0 {
			item.failf("is empty; remove it")
		}
		list = append(list, word)
	}
	return list
}
