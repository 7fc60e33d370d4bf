// Package amm analyses liquidity positions and trades in Uniswap V2 and V3,
// Balancer and stableswap pools. Only a live pool needs a network. Its tools take
// the names and arguments of DeFiPy's.
package amm

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"errors"
	"reflect"
	"sync"

	"github.com/mdcp/mdcp/internal/recipe"
	"github.com/mdcp/mdcp/mounts"
	onchain "github.com/mdcp/mdcp/native/internal/pool"
)

//go:embed recipes/*.js
var recipes embed.FS

const guide = `Give each tool either pool_id, an example pool (` + exampleIDs + `), or pool, your own numbers.
With RPC_URL set, pool_id may be the address of a live Uniswap V2 or V3 pool, whose ticks are the chain's.
Amounts are whole tokens; a price is token0 in token1. Fields named pct or percentage are fractions: -0.3 is a 30% fall.
Read each result's unit: Uniswap positions are valued in token0, Balancer and stableswap ones in token1.
V3: a position's size is its liquidity, and tick = ln(price)/ln(1.0001), rounded, unless pool.decimals is given.`

// Config describes the mount. The zero value is ready to use.
type Config struct {
	// LivePool reads the Uniswap pool at an address, as the evm module's Pool
	// does. Without it a pool_id can only name an example.
	LivePool func(ctx context.Context, address string) (onchain.State, error)
}

// New returns the mount. It does no work until it is first used.
func New(config Config) mounts.Mount {
	m := &mount{config: config, tools: sync.OnceValue(tools)}
	m.catalog = sync.OnceValue(m.describe)
	return m
}

type mount struct {
	config  Config
	tools   func() []tool
	catalog func() *mounts.Catalog
}

func (m *mount) describe() *mounts.Catalog {
	catalog := &mounts.Catalog{
		Summary: "impermanent loss, slippage and depeg maths for AMM pools",
		Guide:   guide,
		Recipes: recipe.Load(recipes),
	}
	for _, t := range m.tools() {
		catalog.Tools = append(catalog.Tools, mounts.Tool{
			Name:        t.name,
			Description: t.description,
			Input:       schemaOf(t.input, t.family),
			Output:      schemaOf(t.output, t.family),
			Effect:      mounts.View,
		})
	}
	return catalog
}

func (m *mount) Catalog(context.Context) (*mounts.Catalog, error) { return m.catalog(), nil }

func (m *mount) Call(ctx context.Context, call mounts.Call) (mounts.Result, error) {
	for _, t := range m.tools() {
		if t.name == call.Tool {
			return t.run(ctx, m.config, call.Args)
		}
	}
	return mounts.Result{}, mounts.BadArgumentf("no tool is named %q", call.Tool)
}

// A tool is one analysis of the pools of one family.
type tool struct {
	name, description string
	family            family
	input, output     reflect.Type
	run               func(ctx context.Context, config Config, args json.RawMessage) (mounts.Result, error)
}

// arguments is a tool's input, which embeds a [source].
type arguments interface {
	resolve(context.Context, Config) (pool, error)
}

// define makes a tool of an analysis. The analysis gets a sound pool of its own
// family, and checks its other arguments itself.
func define[In arguments, Out any](name string, f family, j job, analyse func(pool, In) (Out, error), description string) tool {
	run := func(ctx context.Context, config Config, args json.RawMessage) (mounts.Result, error) {
		var in In
		if err := decode(args, &in); err != nil {
			return mounts.Result{}, err
		}
		p, err := in.resolve(ctx, config)
		if err != nil {
			return mounts.Result{}, err
		}
		if p.family != f {
			return mounts.Result{}, mounts.BadArgumentf("%s takes a %s pool, and this is a %s pool: %s", name, f, p.family, j.advice(p.family))
		}
		out, err := analyse(p, in)
		if err != nil {
			return mounts.Result{}, err
		}
		data, err := json.Marshal(out)
		if err != nil { // only NaN and infinity fail to encode
			return mounts.Result{}, mounts.BadArgumentf("the result overflows: give amounts in whole tokens, and a less extreme price")
		}
		result := mounts.Result{Data: data}
		if p.live != nil && p.v3 != nil {
			result.Hints = []string{liveV3Hint}
		}
		return result, nil
	}
	return tool{name, description, f, reflect.TypeFor[In](), reflect.TypeFor[Out](), run}
}

func decode(args json.RawMessage, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(args))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return mounts.BadArgumentf("%s cannot hold this %s", wrong.Field, wrong.Value)
	}
	if err != nil {
		return mounts.BadArgumentf("bad arguments: %v", err)
	}
	return nil
}
