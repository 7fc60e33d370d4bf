package hapi

import (
	"context"
	"errors"
)

// Network sends transactions and reads their receipts. It is safe for concurrent use.
type Network interface {
	// Submit hands tx to a node, retrying busy nodes and failing over, always
	// under the same id. It may be called again with the same tx.
	//
	// Nil means that a node took it or had it already: ask for the receipt.
	// A [*PrecheckError] or [ErrNotSent] means that this call got it into no
	// node, which says nothing of an earlier call. After any other error, such
	// as [ErrNoAnswer], it may still land.
	Submit(ctx context.Context, tx Signed) error

	// Receipt asks what became of id, without waiting for consensus. A failed
	// transaction is an Outcome; an error means that nothing was learned.
	Receipt(ctx context.Context, id TxID) (Receipt, error)
}

var (
	// ErrNoAnswer means that a node may have got the request but gave no usable answer.
	ErrNoAnswer = errors.New("no answer from the Hedera nodes")
	// ErrNotSent means that no byte of the transaction left this machine.
	ErrNotSent = errors.New("the transaction was not sent")
)

// PrecheckError is a node's refusal to pass a transaction on. No fee is charged.
type PrecheckError struct {
	Node   ID
	Status Status
}

func (e *PrecheckError) Error() string {
	return "node " + e.Node.String() + " refused the transaction: " + e.Status.String()
}

// Outcome is what the nodes know of a transaction.
type Outcome int

// Only Succeeded and Failed are final.
const (
	// Pending is not decided yet: ask again. Once the transaction has expired, ask the mirror node.
	Pending Outcome = iota
	// Succeeded took effect.
	Succeeded
	// Failed reached consensus and was charged its fee, with no other effect.
	Failed
	// NotFound does not prove that it was never run: nodes may not have heard of
	// it yet, and forget it after 180 s. Only the mirror node can tell, after expiry.
	NotFound
)

// Receipt is a transaction's result. Fields that do not apply to it are zero.
type Receipt struct {
	Outcome               Outcome
	Status                Status
	Account, Token, Topic ID // what it created
	Sequence              int64
	TotalSupply           int64
	Serials               []int64
}

// Decides reports whether a transaction that reached consensus with this
// status has settled its id. A duplicate's status says nothing of the first
// transaction, and a copy that a node should not have passed on leaves the id
// free for another. Use it to choose among the mirror node's entries too.
func (s Status) Decides() bool {
	switch s {
	case StatusOK, StatusUnknown, StatusBusy, StatusReceiptNotFound, StatusDuplicate, statusInvalidNode, statusInvalidPayerSignature:
		return false
	}
	return true
}

// parseReceipt reads a Response message. The status is that of the query itself.
func parseReceipt(b []byte) (Receipt, Status, error) {
	var malformed bool
	response := readFields(b, &malformed)
	answer := response.child(14)
	query := Status(answer.child(1).int(1))
	best := Receipt{Status: StatusUnknown}
	if query == StatusReceiptNotFound {
		best = Receipt{Outcome: NotFound, Status: query}
	}
	for _, f := range append(answer.children(2), answer.children(4)...) {
		r := Receipt{Failed, Status(f.int(1)), f.id(2), f.id(10), f.id(6), f.int(7), f.int(11), f.ints(14)}
		switch {
		case query != StatusOK || best.Outcome == Succeeded:
		case r.Status == StatusSuccess:
			best = r
			best.Outcome = Succeeded
		case r.Status.Decides() && best.Outcome != Failed:
			best = r
		case r.Status == StatusReceiptNotFound && best.Outcome == Pending:
			best = Receipt{Outcome: NotFound, Status: r.Status}
		}
	}
	if malformed || len(response.values[14]) == 0 {
		return Receipt{}, 0, errMalformed
	}
	return best, query, nil
}

// parsePrecheck reads a TransactionResponse message.
func parsePrecheck(b []byte) (Status, error) {
	var malformed bool
	status := Status(readFields(b, &malformed).int(1))
	if malformed {
		return 0, errMalformed
	}
	return status, nil
}
