package proxy_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"sync"
	"testing"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
)

// A bank is a signer whose network is a list. It outlives the proxies on it, as a chain does.
type bank struct {
	mu      sync.Mutex
	balance int64
	signer  string
	signed  int
	// paid holds each transaction that has taken effect, as "to:amount".
	paid []string
	seen map[string]mounts.Fate
	// stalled keeps transactions waiting, and swallow drops that many sends.
	stalled bool
	swallow int
	// inFlight is told of each send.
	inFlight chan struct{}
}

func newBank() *bank {
	return &bank{balance: 10_000, signer: "me", seen: map[string]mounts.Fate{}, inFlight: make(chan struct{}, 100)}
}

func (b *bank) set(change func()) {
	b.mu.Lock()
	defer b.mu.Unlock()
	change()
}

func (b *bank) wantPaid(t *testing.T, want ...string) {
	t.Helper()
	b.set(func() {
		if !slices.Equal(b.paid, want) {
			t.Errorf("paid %v, want %v", b.paid, want)
		}
	})
}

var bankCatalog = &mounts.Catalog{Tools: []mounts.Tool{{Name: "balance", Effect: mounts.View, Live: true}, {Name: "pay", Effect: mounts.Chain}}}

func (b *bank) Catalog(context.Context) (*mounts.Catalog, error) { return bankCatalog, nil }

func (b *bank) Call(context.Context, mounts.Call) (result mounts.Result, err error) {
	b.set(func() { result.Data = fmt.Append(nil, b.balance) })
	return result, nil
}

type payment struct {
	To     string
	Amount int64
}

func paymentOf(data []byte) (p payment, err error) {
	if json.Unmarshal(data, &p) != nil || p.Amount <= 0 {
		err = mounts.BadArgumentf("amount must be a positive integer")
	}
	return p, err
}

func (b *bank) Intent(_ context.Context, call mounts.Call) (intent mounts.Intent, err error) {
	p, err := paymentOf(call.Args)
	b.set(func() {
		intent = mounts.Intent{Chain: "bank", Signer: b.signer, Args: rawjson.Marshal(map[string]string{"to": p.To}), Amount: big.NewInt(p.Amount)}
	})
	return intent, err
}

func (b *bank) Simulate(_ context.Context, call mounts.Call, index int) (mounts.Simulation, error) {
	p, _ := paymentOf(call.Args)
	if p.To == "doomed" {
		return mounts.Simulation{}, mounts.Failf(mounts.Upstream, "it would bounce")
	}
	return mounts.Simulation{
		Terms: mounts.Terms{
			Summary: "Pay " + p.To, Recipients: []string{p.To}, Priced: true,
			Inputs: []mounts.Amount{{Token: "0xusd", Symbol: "USD", Value: big.NewInt(p.Amount)}},
			MaxFee: &mounts.Amount{Token: "GAS", Value: big.NewInt(1)},
		},
		Result: fmt.Appendf(nil, `{"tx":"planned%d"}`, index), Placeholders: []string{"tx"},
	}, nil
}

func (b *bank) Sign(_ context.Context, call mounts.Call, _ []mounts.Signed) (tx mounts.Signed, err error) {
	b.set(func() {
		b.signed++
		tx = mounts.Signed{ID: fmt.Sprint("tx", b.signed), Data: call.Args, Last: true}
	})
	return tx, nil
}

func (b *bank) Send(_ context.Context, tx mounts.Signed) error {
	p, err := paymentOf(tx.Data)
	b.set(func() {
		switch {
		case b.swallow > 0:
			b.swallow--
		case b.seen[tx.ID] != mounts.Unseen:
		case p.To == "reverts":
			b.seen[tx.ID] = mounts.Failed
		default:
			b.seen[tx.ID], b.balance, b.paid = mounts.Landed, b.balance-p.Amount, append(b.paid, fmt.Sprint(p.To, ":", p.Amount))
		}
	})
	b.inFlight <- struct{}{}
	return err
}

func (b *bank) LookUp(_ context.Context, tx mounts.Signed) (r mounts.Receipt, err error) {
	b.set(func() {
		if r = (mounts.Receipt{Fate: b.seen[tx.ID], Result: fmt.Appendf(nil, `{"tx":%q}`, tx.ID), Reason: "reverted"}); b.stalled {
			r.Fate = mounts.Waiting
		}
	})
	return r, nil
}
