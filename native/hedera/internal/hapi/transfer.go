package hapi

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"google.golang.org/protobuf/encoding/protowire"
)

// Transfer makes all of its moves or none. Every sender must sign.
type Transfer struct {
	HBAR   []HBARMove
	Tokens []TokenMove
	NFTs   []NFTMove
}

// HBARMove moves a positive Amount of tinybars.
type HBARMove struct {
	From, To ID
	Amount   int64
}

// TokenMove moves a positive Amount of a fungible token's base units.
type TokenMove struct {
	Token, From, To ID
	Amount          int64
	Decimals        *uint32 // if set, the network refuses a token with other decimals
}

// NFTMove moves one NFT.
type NFTMove struct {
	Token, From, To ID
	Serial          int64
}

// Check implements [Body].
func (b Transfer) Check() error {
	_, err := b.lists()
	return err
}

func (b Transfer) encode() (string, protowire.Number, message) {
	m, _ := b.lists() // Check has passed
	return "CryptoService/cryptoTransfer", 14, m
}

func (b Transfer) lists() (m message, err error) {
	if len(b.HBAR)+len(b.Tokens)+len(b.NFTs) == 0 {
		return nil, errors.New("a transfer needs something to move")
	}
	var hbar changes
	for _, move := range b.HBAR {
		if err := hbar.add(move.From, move.To, move.Amount); err != nil {
			return nil, err
		}
	}
	m = m.bytes(1, hbar.appendTo(nil, 1))
	var tokens []ID
	for _, move := range b.Tokens {
		tokens = appendNew(tokens, move.Token)
	}
	for _, move := range b.NFTs {
		tokens = appendNew(tokens, move.Token)
	}
	for _, token := range tokens {
		list, err := b.tokenList(token)
		if err != nil {
			return nil, err
		}
		m = m.child(2, list)
	}
	return m, nil
}

// tokenList gathers a token's moves, as the network refuses a token listed twice.
func (b Transfer) tokenList(token ID) (message, error) {
	if !token.valid() {
		return nil, errors.New("a token transfer needs a token")
	}
	var units changes
	var decimals *uint32
	for _, move := range b.Tokens {
		if move.Token != token {
			continue
		}
		if err := units.add(move.From, move.To, move.Amount); err != nil {
			return nil, err
		}
		if move.Decimals != nil {
			if decimals != nil && *decimals != *move.Decimals {
				return nil, fmt.Errorf("token %s is given two different decimals", token)
			}
			decimals = move.Decimals
		}
	}
	m := units.appendTo(message{}.id(1, token), 2)
	for _, move := range b.NFTs {
		if move.Token != token {
			continue
		}
		if len(units.accounts) > 0 {
			return nil, fmt.Errorf("token %s is moved both by amount and by serial: use one", token)
		}
		if err := checkMove(move.From, move.To, move.Serial); err != nil {
			return nil, err
		}
		m = m.child(3, message{}.id(1, move.From).id(2, move.To).int(3, move.Serial))
	}
	if decimals != nil {
		m = m.child(4, message{}.int(1, int64(*decimals)))
	}
	return m, nil
}

// changes nets moves by account, as the network refuses an account listed twice.
type changes struct {
	accounts []ID
	net      map[ID]int64
	moved    int64 // bounds every net change, so none can overflow
}

func (c *changes) add(from, to ID, amount int64) error {
	if err := checkMove(from, to, amount); err != nil {
		return err
	}
	if amount > math.MaxInt64-c.moved {
		return errors.New("the amounts add up to more than 2^63-1 base units")
	}
	if c.net == nil {
		c.net = map[ID]int64{}
	}
	c.accounts = appendNew(appendNew(c.accounts, from), to)
	c.moved += amount
	c.net[from] -= amount
	c.net[to] += amount
	return nil
}

func (c *changes) appendTo(m message, field protowire.Number) message {
	for _, account := range c.accounts {
		m = m.child(field, message{}.id(1, account).sint(2, c.net[account]))
	}
	return m
}

func checkMove(from, to ID, n int64) error {
	if !from.valid() || !to.valid() || from == to {
		return errors.New("a transfer needs a sender and a different recipient")
	}
	if n <= 0 {
		return errors.New("a transfer's amount or serial must be positive")
	}
	return nil
}

func appendNew[T comparable](list []T, v T) []T {
	if slices.Contains(list, v) {
		return list
	}
	return append(list, v)
}
