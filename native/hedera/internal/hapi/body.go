package hapi

import (
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"google.golang.org/protobuf/encoding/protowire"
)

// Limits of a topic message.
const (
	ChunkSize = 1024 // bytes in one transaction
	MaxChunks = 20
)

const autoRenewPeriod = 90 * 24 * time.Hour

// Body is what a transaction does: one of this package's seven body types.
type Body interface {
	// Check reports what is wrong with the body itself, without asking the
	// network. [Sign] calls it too.
	Check() error
	encode() (method string, field protowire.Number, m message)
}

// CreateToken makes a token. The treasury, the admin key and the auto-renew
// account must sign. Keys and AutoRenewAccount are optional.
type CreateToken struct {
	Name, Symbol, Memo  string
	NFT                 bool // needs a SupplyKey, and no Decimals or InitialSupply
	Decimals            uint32
	InitialSupply       int64
	MaxSupply           int64 // 0 is unlimited
	Treasury            ID
	AutoRenewAccount    ID
	AdminKey, SupplyKey PublicKey
}

// Check implements [Body].
func (b CreateToken) Check() error {
	switch {
	case b.Name == "" || b.Symbol == "" || !b.Treasury.valid():
		return errors.New("a token needs a name, a symbol and a treasury")
	case b.InitialSupply < 0 || b.MaxSupply < 0 || b.Decimals >= 1<<31:
		return errors.New("supply or decimals is out of range")
	case b.MaxSupply > 0 && b.InitialSupply > b.MaxSupply:
		return errors.New("the initial supply is over the maximum supply")
	case b.NFT && (b.Decimals != 0 || b.InitialSupply != 0 || b.SupplyKey.IsZero()):
		return errors.New("an NFT needs a supply key, and no decimals or initial supply: mint it afterwards")
	}
	return errors.Join(checkText("name", b.Name), checkText("symbol", b.Symbol), checkText("memo", b.Memo))
}

func (b CreateToken) encode() (string, protowire.Number, message) {
	return "TokenService/createToken", 29, message{}.text(1, b.Name).text(2, b.Symbol).int(3, int64(b.Decimals)).
		int(4, b.InitialSupply).id(5, b.Treasury).key(6, b.AdminKey).key(10, b.SupplyKey).id(14, b.AutoRenewAccount).
		duration(15, autoRenewPeriod).text(16, b.Memo).flag(17, b.NFT).flag(18, b.MaxSupply > 0).int(19, b.MaxSupply)
}

// Mint adds an Amount of a fungible token, or one NFT for each Metadata, to
// the treasury. The supply key must sign.
type Mint struct {
	Token    ID
	Amount   int64
	Metadata [][]byte // at most 10, of 100 bytes each
}

// Check implements [Body].
func (b Mint) Check() error {
	if !b.Token.valid() || b.Amount < 0 || (b.Amount > 0) == (len(b.Metadata) > 0) {
		return errors.New("a mint needs a token and either a positive amount or NFT metadata")
	}
	if len(b.Metadata) > 10 {
		return errors.New("a mint makes at most 10 NFTs: split it")
	}
	for _, metadata := range b.Metadata {
		if len(metadata) > 100 {
			return errors.New("an NFT's metadata is at most 100 bytes: store a link")
		}
	}
	return nil
}

func (b Mint) encode() (string, protowire.Number, message) {
	m := message{}.id(1, b.Token).int(2, b.Amount)
	for _, metadata := range b.Metadata {
		m = m.child(3, metadata)
	}
	return "TokenService/mintToken", 37, m
}

// CreateAccount makes an account, funded by the payer.
type CreateAccount struct {
	Key                 PublicKey
	InitialBalance      int64 // tinybars
	MaxAutoAssociations int32 // -1 is unlimited
	Memo                string
	Alias               bool // give it Key's EVM address; Key must be ECDSA, and must sign
}

// Check implements [Body].
func (b CreateAccount) Check() error {
	switch {
	case b.Key.IsZero():
		return errors.New("an account needs a key")
	case b.InitialBalance < 0 || b.MaxAutoAssociations < -1:
		return errors.New("the initial balance must be at least 0, and automatic associations at least -1")
	case b.Alias && b.Key.kind != ECDSA:
		return errors.New("an EVM alias needs an ECDSA key")
	}
	return checkText("memo", b.Memo)
}

func (b CreateAccount) encode() (string, protowire.Number, message) {
	m := message{}.key(1, b.Key).int(2, b.InitialBalance).duration(9, autoRenewPeriod).text(13, b.Memo).
		int(14, int64(b.MaxAutoAssociations))
	if b.Alias {
		m = m.bytes(18, b.Key.alias())
	}
	return "CryptoService/createAccount", 11, m
}

// Associate lets an account hold tokens. The account must sign.
type Associate struct {
	Account ID
	Tokens  []ID
}

// Check implements [Body].
func (b Associate) Check() error {
	if !b.Account.valid() || len(b.Tokens) == 0 {
		return errors.New("an association needs an account and a token")
	}
	seen := map[ID]bool{}
	for _, token := range b.Tokens {
		if !token.valid() || seen[token] {
			return fmt.Errorf("token %s is invalid or listed twice", token)
		}
		seen[token] = true
	}
	return nil
}

func (b Associate) encode() (string, protowire.Number, message) {
	m := message{}.id(1, b.Account)
	for _, token := range b.Tokens {
		m = m.id(2, token)
	}
	return "TokenService/associateTokens", 40, m
}

// CreateTopic makes a topic. Every field is optional; without a SubmitKey
// anyone may write to it. The admin key and the auto-renew account must sign.
type CreateTopic struct {
	Memo                string
	AdminKey, SubmitKey PublicKey
	AutoRenewAccount    ID
}

// Check implements [Body].
func (b CreateTopic) Check() error { return checkText("memo", b.Memo) }

func (b CreateTopic) encode() (string, protowire.Number, message) {
	return "ConsensusService/createTopic", 24, message{}.text(1, b.Memo).key(2, b.AdminKey).key(3, b.SubmitKey).
		duration(6, autoRenewPeriod).id(7, b.AutoRenewAccount)
}

// SubmitMessage writes a message, or one part of it, to a topic. The topic's
// submit key must sign.
type SubmitMessage struct {
	Topic   ID
	Message []byte // 1 to ChunkSize bytes
	Chunk   Chunk  // zero for a message that is not split
}

// Chunk places a part in a split message. All parts have the same payer.
type Chunk struct {
	Initial       TxID  // the id of part 1, also in part 1 itself
	Number, Total int32 // Number counts from 1
}

// Check implements [Body].
func (b SubmitMessage) Check() error {
	switch c := b.Chunk; {
	case !b.Topic.valid() || len(b.Message) == 0 || len(b.Message) > ChunkSize:
		return fmt.Errorf("a message needs a topic and 1 to %d bytes a part", ChunkSize)
	case c != Chunk{} && (!c.Initial.valid() || c.Number < 1 || c.Number > c.Total || c.Total > MaxChunks):
		return fmt.Errorf("a split message needs its first id and 1 to %d numbered parts", MaxChunks)
	}
	return nil
}

func (b SubmitMessage) encode() (string, protowire.Number, message) {
	m := message{}.id(1, b.Topic).bytes(2, b.Message)
	if c := b.Chunk; c != (Chunk{}) {
		m = m.child(3, message{}.txID(1, c.Initial).int(2, int64(c.Total)).int(3, int64(c.Number)))
	}
	return "ConsensusService/submitMessage", 27, m
}

func checkText(what, s string) error {
	if len(s) > 100 || !utf8.ValidString(s) || strings.ContainsRune(s, 0) {
		return fmt.Errorf("the %s must be at most 100 bytes of UTF-8, with no NUL", what)
	}
	return nil
}
