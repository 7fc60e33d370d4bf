//go:build integration

package tradingapi_test

import (
	"math/big"
	"os"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/evm/internal/tradingapi/standin"
	"github.com/mdcp/mdcp/proxy"
)

func TestMain(m *testing.M) {
	proxy.WorkerMain()
	os.Exit(m.Run())
}

// approve plans a program, and approves the plan.
func (r *apiRig) approve(t *testing.T, code string) (*proxy.Proxy, string) {
	t.Helper()
	p, err := proxy.New(proxy.Config{Mounts: []mounts.Spec{{Name: "uniswap", Mount: r.mount}}, StateDir: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { p.Close() })
	reply := p.Execute(t.Context(), proxy.Request{Code: code})
	plans, err := p.Plans(t.Context())
	if reply.Status != "awaiting_approval" || err != nil || len(plans) != 1 || r.Nonce() != 0 {
		t.Fatalf("sent %d while planning: %s, %v", r.Nonce(), reply.Text, err)
	}
	if err := p.Approve(t.Context(), plans[0].ID); err != nil {
		t.Fatal(err)
	}
	return p, plans[0].ID
}

func TestAProgramSwapsTwiceOnOneApproval(t *testing.T) {
	t.Parallel()
	r := startAPIRig(t)
	p, id := r.approve(t, `const a = await uniswap.apiSwap(`+apiSell+`), b = await uniswap.apiSwap(`+apiSell+`);
		return "got " + (BigInt(a.amountOut) + BigInt(b.amountOut));`)
	before := r.Balance(r.WETH, r.Wallet)
	reply := p.Resume(t.Context(), id)
	got := new(big.Int).Sub(r.Balance(r.WETH, r.Wallet), before)
	if reply.Status != "ok" || !strings.Contains(reply.Text, "got "+got.String()) || r.Nonce() != 6 {
		t.Fatalf("sent %d and received %s: %s", r.Nonce(), got, reply.Text)
	}
	if a, b := r.Allowance(r.USDC, r.Permit2), r.routerAllowance(r.USDC); a.Sign() != 0 || b.Sign() != 0 {
		t.Errorf("allowances left: %s and %s", a, b)
	}
}

func TestCalldataThatTurnsBadAfterApprovalSendsNothing(t *testing.T) {
	t.Parallel()
	r := startAPIRig(t)
	p, id := r.approve(t, `return await uniswap.apiSwap(`+apiSell+`)`)
	r.api.Set(standin.Behaviour{Tamper: func(s *standin.Swap) {
		s.Leg.Recipient = common.Address{0x66}
		s.Commands[0] = s.Leg.V3()
	}})
	reply := p.Resume(t.Context(), id)
	if reply.Status != "error" || !strings.Contains(reply.Text, "not the wallet") || r.Nonce() != 0 {
		t.Fatalf("sent %d: %s", r.Nonce(), reply.Text)
	}
}
