package hapi

import (
	"cmp"
	"errors"
	"fmt"
	"time"
)

const (
	signedVersion      = 1
	maxTransactionSize = 6144
)

// Tx is a transaction to sign.
type Tx struct {
	ID       TxID          // from [NewTxID]; its payer must sign
	Nodes    []ID          // accounts of the nodes that it may be sent to, in order of preference
	MaxFee   int64         // tinybars; required
	ValidFor time.Duration // whole seconds from 15 to 180; zero means 120
	Memo     string
	Body     Body
}

// Signed is a transaction ready to send. It holds no secret, and survives JSON.
type Signed struct {
	Version int       `json:"version"`
	ID      TxID      `json:"id"`
	Expires time.Time `json:"expires"` // it cannot reach consensus later, by the network's clock
	Method  string    `json:"method"`  // such as "TokenService/mintToken"
	Copies  []Copy    `json:"copies"`
}

// Copy is a transaction signed for one node, whose account is part of what is
// signed. All copies share one id, so at most one of them takes effect.
type Copy struct {
	Node  ID     `json:"node"`
	Bytes []byte `json:"bytes"` // a Transaction message
}

// Sign signs tx for each of its nodes with each key; a repeated key signs once.
// The same arguments always give the same bytes.
func Sign(tx Tx, keys ...PrivateKey) (Signed, error) {
	tx.ValidFor = cmp.Or(tx.ValidFor, 120*time.Second)
	if err := tx.check(keys); err != nil {
		return Signed{}, err
	}
	method, field, data := tx.Body.encode()
	signed := Signed{Version: signedVersion, ID: tx.ID, Expires: tx.ID.Start().Add(tx.ValidFor), Method: method}
	for _, node := range tx.Nodes {
		body := message{}.txID(1, tx.ID).id(2, node).int(3, tx.MaxFee).duration(4, tx.ValidFor).text(6, tx.Memo).child(field, data)
		var pairs message
		seen := map[PublicKey]bool{}
		for _, key := range keys {
			if !seen[key.public] {
				seen[key.public] = true
				pairs = pairs.child(1, key.signaturePair(body))
			}
		}
		whole := message{}.child(5, message{}.child(1, body).child(2, pairs))
		if len(whole) > maxTransactionSize {
			return Signed{}, fmt.Errorf("the transaction is %d bytes, over the limit of %d: split it", len(whole), maxTransactionSize)
		}
		signed.Copies = append(signed.Copies, Copy{node, whole})
	}
	return signed, nil
}

func (tx Tx) check(keys []PrivateKey) error {
	switch {
	case !tx.ID.valid() || tx.Body == nil || len(tx.Nodes) == 0 || len(keys) == 0:
		return errors.New("a transaction needs an id, a body, a node and a key")
	case tx.MaxFee <= 0:
		return errors.New("a transaction needs a positive maximum fee")
	case tx.ValidFor < 15*time.Second || tx.ValidFor > 180*time.Second || tx.ValidFor%time.Second != 0:
		return errors.New("a transaction is valid for 15 to 180 whole seconds")
	}
	for _, node := range tx.Nodes {
		if !node.valid() {
			return errors.New("a node has no account id")
		}
	}
	for _, key := range keys {
		if key.secret == nil {
			return errors.New("a signing key is missing")
		}
	}
	return errors.Join(checkText("memo", tx.Memo), tx.Body.Check())
}
