package hedera

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/hedera/internal/keystore"
)

// A StoredKey describes the key of an account that hts.createAccount signed for.
type StoredKey struct {
	Network string
	// Operator paid for the account, in the transaction TransactionID.
	Operator, TransactionID string
	// AccountID is empty if mdcp never saw the account's creation confirmed.
	AccountID string
	PublicKey string
}

// StoredKeys lists the keys in the hts mount's storage, the oldest first. It
// decrypts nothing.
func StoredKeys(ctx context.Context, storage mounts.Storage) ([]StoredKey, error) {
	entries, err := keystore.New(storage, nil).Public(ctx)
	keys := make([]StoredKey, len(entries))
	for i, e := range entries {
		keys[i] = StoredKey{Network: e.Network, Operator: e.Owner, TransactionID: e.TransactionID, AccountID: e.AccountID, PublicKey: e.PublicKey}
	}
	return keys, err
}

// ExportKey decrypts a key in the hts mount's storage, and returns it as DER in
// hex. The name is an account's id or a public key.
func (m *Module) ExportKey(ctx context.Context, storage mounts.Storage, name string) (string, error) {
	store := keystore.New(storage, m.keystoreSecret())
	entries, err := store.Public(ctx)
	if err != nil {
		return "", err
	}
	wanted := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(name)), "0x")
	entries = slices.DeleteFunc(entries, func(e keystore.Entry) bool {
		return wanted == "" || e.AccountID != wanted && e.PublicKey != wanted
	})
	if len(entries) == 0 {
		return "", fmt.Errorf("no key is stored for %q; mdcp keys list shows those that are", name)
	}
	if slices.ContainsFunc(entries, func(e keystore.Entry) bool { return e.PublicKey != entries[0].PublicKey }) {
		return "", fmt.Errorf("%d keys are stored for %s; give the public key from mdcp keys list", len(entries), wanted)
	}
	e, err := store.Unlock(ctx, entries[0])
	return e.PrivateKey, err
}
