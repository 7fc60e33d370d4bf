package tradingapi

import (
	"encoding/json"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/ethereum/go-ethereum/common"

	"github.com/mdcp/mdcp/native/evm/internal/tradingapi/standin"
)

func start(t *testing.T) (*standin.Server, *Client) {
	server := standin.Start(t, standin.Market{
		Router: router, Permit2: permit2, Wrapped: weth,
		Price: func(_, _ common.Address, amount *big.Int) *big.Int { return new(big.Int).Mul(amount, n(100)) },
	})
	client := New(server.URL, standin.Key)
	t.Cleanup(func() { client.Close() })
	return server, client
}

func TestQuoteAndSwapWithAFee(t *testing.T) {
	server, client := start(t)
	server.Set(standin.Behaviour{FeeBips: 100, FeeRecipient: integrator, Mixed: true})
	limits := limitsFor(usdc, weth)
	quote, err := client.Quote(t.Context(), limits.Order, 7)
	wantError(t, err, "")
	if quote.AmountOut.Int64() != 9900 || quote.Fees[integrator] != 100 || quote.GasFeeUSD != "0.42" || quote.mixed {
		t.Fatalf("quote = %+v", quote)
	}
	tx, _, err := client.Swap(t.Context(), quote, limits.Deadline)
	wantError(t, err, "")
	limits.Minimum = n(9894)
	_, err = Audit(tx, limits)
	wantError(t, err, "minimum of 9893")
}

func TestOtherRoutingsAreRefused(t *testing.T) {
	server, client := start(t)
	for routing := range strings.FieldsSeq("BRIDGE DUTCH_V2 DUTCH_V3 PRIORITY LIMIT_ORDER DUTCH_LIMIT CHAINED") {
		server.Set(standin.Behaviour{Routing: routing})
		_, err := client.Quote(t.Context(), limitsFor(usdc, weth).Order, 50)
		wantError(t, err, routing)
	}
}

func TestNeedsReset(t *testing.T) {
	server, client := start(t)
	order := limitsFor(usdc, weth).Order
	for _, want := range []bool{false, true} {
		server.Set(standin.Behaviour{Reset: want})
		if got, _, err := client.NeedsReset(t.Context(), order, permit2); got != want || err != nil {
			t.Errorf("NeedsReset = %v, %v; want %v", got, err, want)
		}
	}
	server.Set(standin.Behaviour{Spender: stranger})
	_, _, err := client.NeedsReset(t.Context(), order, permit2)
	wantError(t, err, "unknown spender")
}

func TestAWrongKeyIsNotEchoed(t *testing.T) {
	server, _ := start(t)
	client := New(server.URL, "wrong-key-0123456789")
	defer client.Close()
	_, err := client.Quote(t.Context(), limitsFor(usdc, weth).Order, 50)
	wantError(t, err, "UNISWAP_API_KEY")
	if strings.Contains(err.Error(), "wrong-key") {
		t.Errorf("the key is in %q", err)
	}
}

func TestToleranceKeepsTheMinimum(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		out := 1 + random.Int64N(1<<(1+random.IntN(45)))
		minimum := random.Int64N(out + 1)
		bips := (&Quote{AmountOut: n(out)}).Tolerance(n(minimum))
		if out*(whole-bips)/whole < minimum || out*(whole-bips-1)/whole > minimum+8 {
			t.Fatalf("Tolerance(%d of %d) = %d", minimum, out, bips)
		}
	}
}

func TestNumberForms(t *testing.T) {
	for input, want := range map[string]int64{
		`"0x00"`: 0, `"0x0a"`: 10, `"010"`: 10, `10`: 10, `null`: 0,
		`"-1"`: -1, `"0x-1"`: -1, `1.5`: -1, `""`: -1, `"0x1` + strings.Repeat("0", 64) + `"`: -1,
	} {
		var got number
		if err := json.Unmarshal([]byte(input), &got); (err != nil) != (want < 0) || err == nil && got.Int().Int64() != want {
			t.Errorf("%s = %v, %v; want %d", input, got.Int(), err, want)
		}
	}
}

func FuzzQuote(f *testing.F) {
	f.Add(`{"input":{"token":"` + usdc.Hex() + `","amount":"100"},"output":{"token":"` + weth.Hex() + `","amount":"0x0fff"},"portionBips":25}`)
	f.Fuzz(func(t *testing.T, data string) {
		var body quoteBody
		if json.Unmarshal([]byte(data), &body) != nil {
			return
		}
		if quote, err := body.read(limitsFor(usdc, weth).Order); err == nil && quote.AmountOut.Sign() <= 0 {
			t.Fatalf("accepted an output of %s", quote.AmountOut)
		}
	})
}
