package amm

import (
	"cmp"
	"context"
	"math"
	"strings"

	"github.com/mdcp/mdcp/internal/text"
	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/amm/internal/curve"
	onchain "github.com/mdcp/mdcp/native/internal/pool"
)

// A family is the pools that share a set of tools.
type family string

const (
	uniswap    family = "uniswap"
	balancer   family = "balancer"
	stableswap family = "stableswap"
)

// A pool is a checked snapshot, whatever its source.
type pool struct {
	family   family
	tokens   [2]string
	curve    curve.Curve
	reserves curve.Amounts
	price    float64
	supply   float64 // LP tokens, or V3 liquidity
	fee      float64
	v3       *ticks // nil for every other kind
	history  history
	live     *onchain.State // nil unless it was read from a chain
}

// history is what a snapshot does not show. Nil is unknown.
type history struct {
	fee0, fee1, recentFee, topShare *float64
	swaps, providers                *int
	active                          *bool
}

// source is the arguments that say which pool a tool works on.
type source struct {
	// ID is no enum, so that a pool of another family is told which tool to use.
	ID   *string   `json:"pool_id,omitempty" doc-uniswap:"0x address, eth_dai_v2 or eth_dai_v3; or give pool" doc-balancer:"eth_dai_balancer_50_50; or give pool" doc-stableswap:"usdc_dai_stableswap_A10; or give pool"`
	Spec *poolSpec `json:"pool,omitempty" doc-uniswap:"V2: reserves. V3: price, liquidity. For weights or A use the Balancer or Stableswap tools"`
}

// resolve is the one place where arguments become a pool.
func (s source) resolve(ctx context.Context, config Config) (pool, error) {
	switch {
	case (s.ID == nil) == (s.Spec == nil):
		return pool{}, mounts.BadArgumentf("give exactly one of pool (your own numbers) and pool_id (%s)", exampleIDs)
	case s.ID != nil && strings.HasPrefix(strings.ToLower(*s.ID), "0x"):
		return config.live(ctx, *s.ID)
	case s.ID != nil:
		return example(*s.ID)
	default:
		return s.Spec.build()
	}
}

const exampleIDs = "eth_dai_v2, eth_dai_v3, eth_dai_balancer_50_50, usdc_dai_stableswap_A10"

// example returns a built-in pool. Each has one provider and has never traded.
func example(id string) (pool, error) {
	spec := poolSpec{Tokens: []string{"ETH", "DAI"}, Reserves: []float64{1000, 100_000}}
	past := history{fee0: new(0.0), fee1: new(0.0), topShare: new(1.0), swaps: new(0), providers: new(1), active: new(false)}
	switch id {
	case "eth_dai_v2":
	case "eth_dai_v3":
		spec.Reserves, spec.Price, spec.Liquidity = nil, new(100.0), new(10_000.0)
		past.swaps = nil
	case "eth_dai_balancer_50_50":
		spec.Weights = []float64{0.5, 0.5}
	case "usdc_dai_stableswap_A10":
		spec = poolSpec{Tokens: []string{"USDC", "DAI"}, Reserves: []float64{100_000, 100_000}, A: new(10.0)}
	default:
		return pool{}, mounts.BadArgumentf("unknown pool_id %q: use one of %s, a Uniswap pool's 0x address, or give your own numbers as pool", text.Clip(id, 60), exampleIDs)
	}
	p, err := spec.build()
	p.history = past
	return p, err
}

// A poolSpec is the caller's own pool. Its fields tell its kind.
type poolSpec struct {
	Reserves  []float64 `json:"reserves" optional:"uniswap"`
	Weights   []float64 `json:"weights" only:"balancer" doc:"such as [80, 20]"`
	A         *float64  `json:"A" only:"stableswap" schema:"'type':'number'" doc:"amplification"`
	Price     *float64  `json:"price,omitempty" only:"uniswap"`
	Liquidity *float64  `json:"liquidity,omitempty" only:"uniswap"`
	Ticks     []int     `json:"ticks,omitempty" only:"uniswap" doc:"V3 range; default full"`
	Decimals  []int     `json:"decimals,omitempty" only:"uniswap" doc:"to use on-chain ticks"`
	Fee       *float64  `json:"fee,omitempty" only:"uniswap" doc:"default 0.003"`
	Supply    *float64  `json:"lp_supply,omitempty" doc-uniswap:"default sqrt(x*y)" doc-balancer:"default 100" doc-stableswap:"default: the invariant D"`
	Tokens    []string  `json:"tokens,omitempty"`
}

func (s poolSpec) build() (pool, error) {
	p := pool{family: uniswap, tokens: [2]string{"token0", "token1"}, fee: or(s.Fee, 0.003)}
	if p.fee < 0 || p.fee >= 1 {
		return p, mounts.BadArgumentf("pool.fee must be a fraction under 1 (0.003 is 0.3%%), got %g", p.fee)
	}
	if s.Tokens != nil {
		if len(s.Tokens) != 2 || s.Tokens[0] == "" || s.Tokens[1] == "" || strings.EqualFold(s.Tokens[0], s.Tokens[1]) {
			return p, mounts.BadArgumentf("pool.tokens must be two different names")
		}
		p.tokens = [2]string(s.Tokens)
	}
	if s.Price != nil || s.Liquidity != nil || s.Ticks != nil || s.Decimals != nil {
		return s.concentrated(p)
	}
	return s.shared(p)
}

// shared completes a pool whose providers each own a share of its reserves.
func (s poolSpec) shared(p pool) (pool, error) {
	var err error
	if p.reserves, err = pair("pool.reserves", s.Reserves); err != nil {
		return p, err
	}
	switch {
	case s.Weights != nil && s.A != nil:
		return p, mounts.BadArgumentf("pool takes weights (Balancer) or A (stableswap), not both")
	case s.Weights != nil:
		weights, err := pair("pool.weights", s.Weights)
		w := weights.X / (weights.X + weights.Y)
		if err := cmp.Or(err, within("the first weight's share of pool.weights", w, 0.001, 0.999)); err != nil {
			return p, err
		}
		p.family, p.curve, p.supply = balancer, curve.Weighted{W: w}, 100
	case s.A != nil:
		if err := within("pool.A", *s.A, 1, 1e6); err != nil {
			return p, err
		}
		stable := curve.Stable{A: *s.A}
		p.family, p.curve, p.supply = stableswap, stable, stable.D(p.reserves)
	default:
		p.curve, p.supply = curve.ConstantProduct(), math.Sqrt(p.reserves.X*p.reserves.Y)
	}
	p.price = p.curve.Price(p.reserves)
	if s.Supply == nil {
		return p, nil
	}
	p.supply = *s.Supply
	return p, positive("pool.lp_supply", p.supply)
}

// concentrated completes a V3 pool.
func (s poolSpec) concentrated(p pool) (pool, error) {
	if s.Price == nil || s.Liquidity == nil || s.Reserves != nil || s.Supply != nil || s.Weights != nil || s.A != nil {
		return p, mounts.BadArgumentf("a V3 pool takes price and liquidity, without reserves or lp_supply; a V2 pool takes reserves, without price, liquidity, ticks or decimals")
	}
	p.price, p.supply = *s.Price, *s.Liquidity
	t, err := readTicks(s.Ticks, s.Decimals)
	if err := cmp.Or(positive("pool.price", p.price), positive("pool.liquidity", p.supply), err); err != nil {
		return p, err
	}
	span := t.prices()
	if p.price < span.Low || p.price > span.High {
		return p, mounts.BadArgumentf("pool.ticks must enclose pool.price, which is at tick %d; for on-chain ticks give pool.decimals", t.at(p.price))
	}
	p.v3, p.curve, p.reserves = &t, span, span.Amounts(p.supply, p.price)
	return p, nil
}

// token returns the index of the token that an argument names.
func (p pool) token(argument, name string) (int, error) {
	for i, token := range p.tokens {
		if strings.EqualFold(token, name) || p.live != nil && strings.EqualFold(p.live.Tokens[i].Address, name) {
			return i, nil
		}
	}
	return 0, mounts.BadArgumentf("%s must be %q or %q, got %q", argument, p.tokens[0], p.tokens[1], text.Clip(name, 60))
}

// A position is one provider's part of a pool.
type position struct {
	curve curve.Curve
	held  curve.Amounts
}

// position returns what a number of LP tokens, or some V3 liquidity, holds now.
func (p pool) position(argument string, size float64, r tickArgs) (position, error) {
	span, err := p.span(r)
	if err := cmp.Or(positive(argument, size), err); err != nil {
		return position{}, err
	}
	if p.v3 != nil {
		return position{span, span.Amounts(size, p.price)}, nil
	}
	if size > p.supply*(1+negligible) {
		return position{}, mounts.BadArgumentf("%s must be at most the pool's LP supply of %g, got %g", argument, p.supply, size)
	}
	return position{p.curve, p.reserves.Scale(size / p.supply)}, nil
}

// value prices a holding in the pool's unit, which is DeFiPy's.
func (p pool) value(a curve.Amounts, price float64) float64 {
	if p.family == uniswap {
		return a.X + a.Y/price
	}
	return a.Value(price)
}

func (p pool) unit() string {
	if p.family == uniswap {
		return p.tokens[0]
	}
	return p.tokens[1]
}
