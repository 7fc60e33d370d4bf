package evm

import (
	"context"
	"math/big"

	"github.com/ethereum/go-ethereum/common"
	"github.com/ethereum/go-ethereum/crypto"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/evm/internal/tradingapi"
)

// rehearse simulates the transactions, and judges the last: the API's. It shows
// what the audit of the calldata cannot, which is how the tokens behave.
func (s *apiSwap) rehearse(ctx context.Context, txs []transaction) error {
	outcomes, err := s.v.simulate(ctx, s.wallet, txs)
	if cannotSimulate(err) {
		return mounts.Failf(mounts.Unavailable, "apiSwap must simulate the API's calldata, and this node lacks eth_simulateV1: use uniswap.swap")
	}
	if err != nil {
		return err
	}
	return s.judge(outcomes[len(outcomes)-1].Logs)
}

func (s *apiSwap) judge(logs []event) error {
	moves := transfers(logs)
	for _, m := range moves {
		if m.from == s.wallet && m.token != s.in.address && m.value.Sign() > 0 {
			return tradingapi.Refusef("in simulation the wallet also loses %s", s.m.chain.byAddress(m.token))
		}
	}
	if spent := new(big.Int).Neg(net(moves, s.in.address, s.wallet)); spent.Cmp(s.amountIn) > 0 {
		return tradingapi.Refusef("in simulation it takes %s, over %s", spell(with(s.input, spent)), spell(s.input))
	}
	if got := net(moves, s.out.address, s.wallet); got.Cmp(s.floor.Value) < 0 {
		return tradingapi.Refusef("in simulation it pays %s, under the minimum of %s", spell(with(s.floor, got)), spell(s.floor))
	}
	for _, log := range logs {
		if s.grants(log) {
			return tradingapi.Refusef("in simulation it grants an allowance on %s", log.Address)
		}
	}
	return nil
}

// grants reports whether a log records an allowance from the wallet.
func (s *apiSwap) grants(log event) bool {
	if len(log.Topics) < 3 || common.BytesToAddress(log.Topics[1][:]) != s.wallet {
		return false
	}
	is := func(signature string) bool { return log.Topics[0] == crypto.Keccak256Hash([]byte(signature)) }
	permit2 := s.m.chain.permit2
	if is("Approval(address,address,uint256)") {
		// Some tokens log what is left of an allowance each time it is drawn on.
		return log.Address != s.in.address || common.BytesToAddress(log.Topics[2][:]) != permit2
	}
	// Permit2 logs nothing when it only transfers.
	return log.Address == permit2 || is("ApprovalForAll(address,address,bool)")
}

// compare measures the minimum against mdcp's own quote, since the API's could
// be as poor as the API likes. With no pool to ask, nothing bounds the loss.
func (s *apiSwap) compare(ctx context.Context, d *draft) error {
	own, err := s.ownQuote(ctx)
	switch {
	case err != nil:
		return err
	case own == nil:
		d.unpriced = true
		d.terms.Notes = append(d.terms.Notes, "No V3 pool quotes this pair directly, so the price is the Trading API's word alone. Check the minimum yourself.")
	case own.Cmp(s.floor.Value) > 0:
		d.terms.Slippage, _ = new(big.Rat).SetFrac(new(big.Int).Sub(own, s.floor.Value), own).Float64()
	}
	return nil
}

// ownQuote returns what the best V3 pool pays, or nil if there is none.
func (s *apiSwap) ownQuote(ctx context.Context) (*big.Int, error) {
	in, out := s.pooled(s.in), s.pooled(s.out)
	if in == out {
		return s.amountIn, nil
	}
	if s.m.chain.quoter == (common.Address{}) {
		return nil, nil
	}
	best, err := s.v.bestOffer(ctx, trade{in: in, out: out, amount: s.amountIn})
	// Every tier answered, and none pays. After trouble with the node, there is no amount.
	if best.amountOut != nil && best.amountOut.Sign() == 0 {
		return nil, nil
	}
	return best.amountOut, err
}
