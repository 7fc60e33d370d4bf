package haiku

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"sync"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/internal/text"
)

// The kinds of grant.
const (
	approval   = "approval"
	delegation = "credit delegation"
	permit     = "Permit2 signature"
	bridge     = "bridge signature"
	opaque     = "transaction"
)

// A grant is a power over the wallet that a quote asks for. Plans store it.
type grant struct {
	Kind    string   `json:"kind"`
	Token   string   `json:"token,omitempty"`
	Spender string   `json:"spender,omitempty"`
	Value   *big.Int `json:"value,omitempty"` // nil if the quote does not say
	// Contract checks a signature, or gets a transaction that is not understood.
	Contract string `json:"contract,omitempty"`
	// Digest binds such a transaction to its exact bytes.
	Digest string `json:"digest,omitempty"`
}

// covers reports whether a person who approved g has approved other.
func (g grant) covers(other grant) bool {
	if g.Value != nil && other.Value != nil && other.Value.Cmp(g.Value) <= 0 {
		g.Value, other.Value = nil, nil
	}
	return g == other
}

// unlimited takes in the largest uint160, which is Permit2's "no limit".
func (g grant) unlimited() bool { return g.Value != nil && g.Value.BitLen() >= 160 }

func (g grant) describe(inputs []leg) string {
	switch g.Kind {
	case opaque:
		return "a transaction to " + g.Contract + " that is NO READABLE APPROVAL"
	case bridge:
		return "a bridge signature for " + g.Contract + ", whose message is not checked"
	}
	amount := "an UNSTATED amount"
	switch l, known := g.leg(inputs); {
	case g.unlimited():
		amount = "an UNLIMITED amount"
	case g.Value != nil && known:
		amount = l.String()
	case g.Value != nil:
		amount = g.Value.String() + " base units"
	}
	if g.Token != "" {
		amount += " of " + g.Token
	}
	return fmt.Sprintf("%s for %s to draw %s", g.Kind, g.Spender, amount)
}

// leg returns the grant as an amount of the input that it concerns, if one does.
func (g grant) leg(inputs []leg) (leg, bool) {
	for _, l := range inputs {
		if strings.HasSuffix(l.IID, ":"+g.Token) {
			l.Value = g.Value
			return l, true
		}
	}
	return leg{Value: g.Value}, false
}

func readGrants(reply json.RawMessage) []grant {
	var grants []grant
	for tx := range rawjson.Elements(rawjson.Get(reply, "approvals")) {
		grants = append(grants, readApproval(tx))
	}
	if payload := rawjson.Get(reply, "permit2SigningPayload"); rawjson.Kind(payload) == '{' {
		grants = append(grants, readPermit(payload)...)
	}
	if payload := rawjson.Get(reply, "bridgeSigningPayload"); rawjson.Kind(payload) == '{' {
		grants = append(grants, grant{Kind: bridge, Contract: verifier(payload)})
	}
	return grants
}

// approvalPattern matches ERC-20's approve and Aave's approveDelegation.
var approvalPattern = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^0x(095ea7b3|c04a8a10)0{24}([0-9a-f]{40})([0-9a-f]{64})$`)
})

func readApproval(tx json.RawMessage) grant {
	data, coins := strings.ToLower(rawjson.String(rawjson.Get(tx, "data"))), rawjson.Get(tx, "value")
	parts, paid := approvalPattern().FindStringSubmatch(data), integer(coins)
	if parts == nil || coins != nil && (paid == nil || paid.Sign() != 0) {
		return grant{Kind: opaque, Contract: address(tx, "to"), Digest: fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q", data, coins)))}
	}
	g := grant{Kind: approval, Token: address(tx, "to"), Spender: "0x" + parts[2]}
	if parts[1] == "c04a8a10" {
		g.Kind = delegation
	}
	g.Value, _ = new(big.Int).SetString(parts[3], 16)
	return g
}

// readPermit returns a grant for each token of a Permit2 message, single or batch.
func readPermit(payload json.RawMessage) []grant {
	message := rawjson.Get(payload, "message")
	g := grant{Kind: permit, Spender: address(message, "spender"), Contract: verifier(payload)}
	var grants []grant
	for _, field := range []string{"details", "permitted"} {
		rows := rawjson.Get(message, field)
		if rawjson.Kind(rows) == '{' {
			rows = rawjson.Array([]json.RawMessage{rows})
		}
		for row := range rawjson.Elements(rows) {
			g.Token, g.Value = address(row, "token"), integer(rawjson.Get(row, "amount"))
			grants = append(grants, g)
		}
	}
	if grants == nil {
		return []grant{g}
	}
	return grants
}

func verifier(payload json.RawMessage) string {
	return address(rawjson.Get(payload, "domain"), "verifyingContract")
}

func address(object json.RawMessage, field string) string {
	return text.Line(strings.ToLower(rawjson.String(rawjson.Get(object, field))), 66)
}

// integer reads a number, its digits in a string, or {hex}. Anything else is nil.
func integer(data json.RawMessage) *big.Int {
	if hex := rawjson.Get(data, "hex"); hex != nil {
		data = hex
	}
	digits, base := scalar(data), 10
	if rest, ok := strings.CutPrefix(digits, "0x"); ok {
		digits, base = rest, 16
	}
	if len(digits) > 80 {
		return nil
	}
	if value, ok := new(big.Int).SetString(digits, base); ok && value.Sign() >= 0 {
		return value
	}
	return nil
}
