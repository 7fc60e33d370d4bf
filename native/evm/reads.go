package evm

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/common/hexutil"
	"github.com/ethereum/go-ethereum/crypto"
	"golang.org/x/sync/errgroup"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
)

// parallelReads bounds the requests that one call has open.
const parallelReads = 8

func (m *Module) readBlock(ctx context.Context, v *view, _ mounts.Call) (any, error) {
	head, err := m.node.header(ctx, v.block)
	if err != nil {
		return nil, err
	}
	return map[string]any{"number": uint64(head.Number), "timestamp": uint64(head.Timestamp), "isoTime": time.Unix(int64(head.Timestamp), 0).UTC().Format(time.RFC3339)}, nil
}

func (m *Module) readContract(ctx context.Context, v *view, call mounts.Call) (any, error) {
	var args struct {
		To, Signature string
		Args          []any
	}
	if err := decode(call, &args); err != nil {
		return nil, err
	}
	to, err := m.erc20("to", args.To)
	if err != nil {
		return nil, err
	}
	method, err := parseMethod(args.Signature)
	if err != nil {
		return nil, mounts.BadArgumentf(`signature: %v. Write it like "balanceOf(address) returns (uint256)"`, err)
	}
	data, err := method.pack(args.Args)
	if err != nil {
		return nil, mounts.BadArgumentf("%v", err)
	}
	values, err := v.invoke(ctx, to.address, method, data)
	if len(values) == 1 {
		return forJSON(values[0]), nil
	}
	return forJSON(values), err
}

func (m *Module) readBalances(ctx context.Context, v *view, call mounts.Call) (any, error) {
	var args struct{ Owner *string }
	if err := decode(call, &args); err != nil {
		return nil, err
	}
	owner, err := m.owner(args.Owner)
	if err != nil {
		return nil, err
	}
	tokens := append([]token{m.chain.coin()}, m.chain.tokens...)
	balances := make([]string, len(tokens))
	var group errgroup.Group
	group.SetLimit(parallelReads)
	for i, t := range tokens {
		group.Go(func() error {
			balance, err := v.balance(ctx, t, owner)
			if err == nil {
				balances[i] = balance.String()
			}
			if reverted(err) { // a listed token that this chain lacks is left out
				return nil
			}
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	held := map[string]string{}
	for i, t := range tokens {
		if !t.native() && balances[i] != "" {
			held[t.symbol] = balances[i]
		}
	}
	return map[string]any{"address": owner.Hex(), "native": balances[0], "tokens": held}, nil
}

// A pastSwap is a V3 Swap log. Its amounts are the pool's: positive for the token sold to it.
type pastSwap struct {
	Pool        string `json:"pool"`
	Fee         int    `json:"fee"`
	Pair        string `json:"pair"`
	BlockNumber uint64 `json:"blockNumber"`
	TxHash      string `json:"txHash"`
	Amount0     string `json:"amount0"`
	Amount1     string `json:"amount1"`
}

func (m *Module) readSwapHistory(ctx context.Context, v *view, call mounts.Call) (any, error) {
	var args struct {
		Address string
		Blocks  uint64
	}
	if err := decode(call, &args); err != nil {
		return nil, err
	}
	address, err := parseAddress("address", args.Address)
	if err != nil {
		return nil, err
	}
	pools, err := (&view{m: m, block: v.block}).listedPools(ctx)
	if err != nil {
		return nil, err
	}
	to, err := m.node.number(ctx, "eth_blockNumber")
	if err != nil {
		return nil, err
	}
	from := to - min(to, cmp.Or(args.Blocks, 5000)-1)
	var logs []event
	if len(pools) > 0 {
		topic := crypto.Keccak256Hash([]byte("Swap(address,address,int256,int256,uint160,uint128,int24)"))
		filter := map[string]any{
			"fromBlock": hexutil.Uint64(from), "toBlock": hexutil.Uint64(to),
			"address": slices.Collect(maps.Keys(pools)), "topics": []any{topic, nil, common.BytesToHash(address[:])},
		}
		if err := m.node.call(ctx, &logs, "eth_getLogs", filter); err != nil {
			return nil, fmt.Errorf("%w. Fewer blocks may help", err)
		}
	}
	swaps := []pastSwap{}
	for _, log := range logs {
		s, listed := pools[log.Address]
		amounts, err := mustMethod("Swap() returns (int256,int256)").unpack(log.Data)
		if listed && err == nil && log.BlockNumber != nil && log.TransactionHash != nil {
			s.BlockNumber, s.TxHash, s.Amount0, s.Amount1 = uint64(*log.BlockNumber), log.TransactionHash.Hex(), fmt.Sprint(amounts[0]), fmt.Sprint(amounts[1])
			swaps = append(swaps, s)
		}
	}
	return map[string]any{"address": address.Hex(), "fromBlock": from, "toBlock": to, "swaps": rawjson.Marshal(swaps)}, nil
}

// listedPools finds the V3 pools that pair WETH or USDC with a configured
// token. They come from the factory, since any contract can log a Swap.
func (v *view) listedPools(ctx context.Context) (map[common.Address]pastSwap, error) {
	var (
		mu    sync.Mutex
		group errgroup.Group
		pools = map[common.Address]pastSwap{}
	)
	hub := func(t token) bool { return strings.EqualFold(t.symbol, "WETH") || strings.EqualFold(t.symbol, "USDC") }
	group.SetLimit(parallelReads)
	for _, a := range v.m.chain.tokens {
		for _, b := range v.m.chain.tokens {
			if bytes.Compare(a.address[:], b.address[:]) >= 0 || !hub(a) && !hub(b) {
				continue
			}
			for _, fee := range feeTiers() {
				group.Go(func() error {
					pool, err := v.poolAddress(ctx, a, b, fee)
					mu.Lock()
					defer mu.Unlock()
					if pool != (common.Address{}) {
						pools[pool] = pastSwap{Pool: pool.Hex(), Fee: fee, Pair: a.symbol + "/" + b.symbol}
					}
					return err
				})
			}
		}
	}
	return pools, group.Wait()
}
