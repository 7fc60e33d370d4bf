package hedera

import (
	"context"
	"encoding/json"
	"math"
	"strings"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
)

// The tools that sign.
const (
	createToken   = "createToken"
	mint          = "mint"
	createAccount = "createAccount"
	associate     = "associate"
	transfer      = "transfer"
	createTopic   = "createTopic"
	submitMessage = "submitMessage"
)

// The network's limits.
const (
	maxLabel  = 100 // bytes of a name, symbol, memo or NFT's metadata
	maxBatch  = 10  // NFTs of one mint
	partBytes = 1024
	maxParts  = 20
)

// A step is a call with its defaults filled in and one spelling for each value.
// It is both the intent and all that a transaction is built from, so no field
// can be sent that was not approved. Its numbers are strings in JSON, where
// nothing may round them.
type step struct {
	Tool     string `json:"tool"`
	Network  string `json:"network"`
	Operator string `json:"operator"`

	Token   string `json:"tokenId,omitempty"` // "HBAR" in a transfer of it
	Account string `json:"accountId,omitempty"`
	Topic   string `json:"topicId,omitempty"`
	From    string `json:"from,omitempty"`
	To      string `json:"to,omitempty"`

	// Amount is what is moved, minted or put in at creation, in base units.
	Amount    int64    `json:"amount,string"`
	Serial    int64    `json:"serial,string"`
	MaxSupply int64    `json:"maxSupply,string"` // 0 for no limit
	Decimals  int64    `json:"decimals,string"`
	AutoSlots int64    `json:"maxAutoAssociations,string"` // -1 for no limit
	NFT       bool     `json:"nft,omitempty"`
	Name      string   `json:"name,omitempty"`
	Symbol    string   `json:"symbol,omitempty"`
	Memo      string   `json:"memo,omitempty"`
	Message   string   `json:"message,omitempty"`
	Metadata  []string `json:"metadata,omitempty"`
}

func (m *Module) step(ctx context.Context, call mounts.Call) (step, error) {
	if m.key == nil {
		return step{}, mounts.Failf(mounts.Auth, "signing on Hedera needs HEDERA_OPERATOR_KEY: ask the user to set it")
	}
	operator, err := m.operator(ctx)
	if err != nil {
		return step{}, err
	}
	s := step{Tool: call.Tool, Network: m.network, Operator: operator}
	a := &arguments{json: call.Args}
	switch call.Tool {
	case createToken:
		s.readToken(a)
	case mint:
		s.readMint(a)
	case createAccount:
		var ok bool
		if s.Amount, ok = tinybars(a.literal("initialHbar", "1")); !ok {
			a.failf(`invalid_amount: initialHbar must be whole HBAR with at most 8 decimals, like "1.5"`)
		}
		s.AutoSlots = a.integer("maxAutoAssociations", "0", -1, math.MaxInt32)
	case associate:
		s.Account, s.Token = a.id("accountId", ""), a.id("tokenId", "")
	case transfer:
		s.readTransfer(a)
	case createTopic:
		s.Memo = a.label("memo", 0)
	case submitMessage:
		s.Topic, s.Message = a.id("topicId", ""), a.literal("message", "")
		if s.Message == "" || s.parts() > maxParts {
			a.failf("message must have 1 to %d bytes, not %d", maxParts*partBytes, len(s.Message))
		}
	default:
		a.failf("%s signs nothing", call.Tool)
	}
	return s, a.err
}

func (s *step) readToken(a *arguments) {
	s.Name, s.Symbol = a.label("name", 1), a.label("symbol", 1)
	s.Decimals = a.integer("decimals", "0", 0, 18)
	s.Amount = a.integer("initialSupply", "0", 0, math.MaxInt64)
	s.MaxSupply = a.integer("maxSupply", "0", 0, math.MaxInt64)
	kind := a.literal("tokenType", "fungible")
	s.NFT = kind == "nft"
	switch {
	case !s.NFT && kind != "fungible":
		a.failf(`tokenType must be "fungible" or "nft"`)
	case s.NFT && (s.Decimals != 0 || s.Amount != 0):
		a.failf("an NFT has no decimals and no initialSupply: create it, then mint with metadata")
	case s.MaxSupply > 0 && s.Amount > s.MaxSupply:
		a.failf("initialSupply must not pass maxSupply")
	}
}

func (s *step) readMint(a *arguments) {
	s.Token, s.NFT = a.id("tokenId", ""), a.has("metadata")
	if s.NFT == a.has("amount") {
		a.failf("give either amount (a fungible token) or metadata (NFTs)")
	}
	if !s.NFT {
		s.Amount = a.integer("amount", "", 1, math.MaxInt64)
		return
	}
	if json.Unmarshal(rawjson.Get(a.json, "metadata"), &s.Metadata) != nil || len(s.Metadata) == 0 || len(s.Metadata) > maxBatch {
		a.failf("metadata must be 1 to %d strings, one for each NFT", maxBatch)
	}
	for _, item := range s.Metadata {
		if len(item) > maxLabel {
			a.failf("an NFT's metadata may have %d bytes, not %d: store a link", maxLabel, len(item))
		}
	}
	s.Amount = int64(len(s.Metadata))
}

func (s *step) readTransfer(a *arguments) {
	s.Token, s.From, s.To, s.NFT = hbar, a.id("from", s.Operator), a.id("to", ""), a.has("serial")
	if !a.has("tokenId") { // an undefined id must not turn tokens into HBAR
		a.failf(`tokenId is missing: give a token's id, or "HBAR"`)
	} else if !strings.EqualFold(a.literal("tokenId", hbar), hbar) {
		s.Token = a.id("tokenId", "")
	}
	switch {
	case s.From == s.To:
		a.failf("to must differ from the sender, %s", s.From)
	case s.NFT == a.has("amount"):
		a.failf("give either amount (base units; tinybars for HBAR) or serial (an NFT)")
	case s.NFT && s.Token == hbar:
		a.failf("serial needs the NFT's tokenId")
	case s.NFT:
		s.Serial, s.Amount = a.integer("serial", "", 1, math.MaxInt64), 1
	default:
		s.Amount = a.integer("amount", "", 1, math.MaxInt64)
	}
}

// parts is how many transactions the step takes.
func (s step) parts() int { return max(1, (len(s.Message)+partBytes-1)/partBytes) }

// maxFee is the most that one of the step's transactions may be charged, in
// tinybars. Fees are set in dollars, so it leaves room for HBAR to fall.
func (s step) maxFee() int64 {
	switch {
	case s.Tool == createToken:
		return 30 * oneHbar
	case s.Tool == mint && s.NFT:
		return (1 + s.Amount) * oneHbar
	case s.Tool == mint, s.Tool == submitMessage, s.Token == hbar:
		return oneHbar
	}
	return 5 * oneHbar // a token transfer may pay for an automatic association
}

// cosigner is the account that must sign beside the operator, if there is one.
func (s step) cosigner() string {
	if id := s.From + s.Account; id != s.Operator { // at most one is set
		return id
	}
	return ""
}

func (s *mount) Intent(ctx context.Context, call mounts.Call) (mounts.Intent, error) {
	step, err := s.step(ctx, call)
	if err != nil {
		return mounts.Intent{}, err
	}
	return mounts.Intent{Chain: s.chain(), Signer: step.Operator, Args: rawjson.Marshal(step)}, nil
}

// An outcome is what a program gets from a step.
type outcome struct {
	TokenID        string  `json:"tokenId,omitempty"`
	AccountID      string  `json:"accountId,omitempty"`
	TopicID        string  `json:"topicId,omitempty"`
	Status         string  `json:"status"`
	TxID           string  `json:"txId"`
	NewTotalSupply string  `json:"newTotalSupply,omitempty"`
	Serials        []int64 `json:"serials,omitempty"`
	SequenceNumber int64   `json:"sequenceNumber,omitempty"`
	HashscanURL    string  `json:"hashscanUrl"`
}

const success = "SUCCESS"

// outcome puts the id into the link as it is, so that mapping either one back
// to its placeholder gives the same text.
func (m *Module) outcome(txID string) outcome {
	return outcome{Status: success, TxID: txID, HashscanURL: "https://hashscan.io/" + m.network + "/transaction/" + txID}
}
