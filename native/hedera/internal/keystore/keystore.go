// Package keystore keeps the keys of the accounts that mdcp creates.
//
// A key is saved before its account exists, and bound to the account once that
// is known. Each is a record of its own, named after the public key, so
// processes share no index, and no record is ever replaced or deleted.
package keystore

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/mdcp/mdcp/mounts"
)

// Records are named key/NETWORK/PUBLIC_KEY and, for a binding,
// account/NETWORK/PUBLIC_KEY/ACCOUNT, whose name says it all.
const (
	keyPrefix     = "keystore/key/"
	accountPrefix = "keystore/account/"
)

// An Entry is a key and what it was made for.
type Entry struct {
	Network string
	// Owner is the operator that paid for the account.
	Owner     string
	PublicKey string
	// PrivateKey is DER in hex.
	PrivateKey string
	// TransactionID names the transaction that was to create the account.
	TransactionID string
	// AccountID is empty until the key is bound. Save ignores it.
	AccountID string
}

// A Store encrypts keys into a mount's storage. It is safe for concurrent use.
type Store struct {
	storage mounts.Storage
	sealer  sealer
}

// New returns a store whose keys are encrypted under secret. It does no work yet.
func New(storage mounts.Storage, secret []byte) *Store {
	return &Store{storage: storage, sealer: sealer{secret: slices.Clone(secret)}}
}

func place(network, publicKey string) string {
	return url.PathEscape(network) + "/" + url.PathEscape(publicKey)
}

// Save returns once the key is on disk. Saving a key again changes nothing.
func (s *Store) Save(ctx context.Context, e Entry) error {
	if e.Network == "" || e.PublicKey == "" || e.PrivateKey == "" {
		return errors.New("a stored key needs a network, a public key and a private key")
	}
	name := keyPrefix + place(e.Network, e.PublicKey)
	old, found, err := s.read(ctx, name)
	if err != nil {
		return err
	}
	if found {
		if key, err := s.sealer.open(old); err != nil || key == e.PrivateKey {
			return err
		}
		return fmt.Errorf("another key is stored for the public key %s, and was kept", e.PublicKey)
	}
	// A mistyped password would seal a key that the real one cannot open.
	earlier, err := s.Public(ctx)
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(earlier, func(other Entry) bool { return other.Network == e.Network && other.Owner == e.Owner }); i >= 0 {
		if _, err := s.Unlock(ctx, earlier[i]); err != nil {
			return err
		}
	}
	data, err := s.sealer.seal(e)
	if err != nil {
		return err
	}
	return s.storage.Put(ctx, name, data)
}

// Bind records which account a saved key controls. It may be repeated.
func (s *Store) Bind(ctx context.Context, network, publicKey, accountID string) error {
	at := place(network, publicKey)
	if _, found, err := s.read(ctx, keyPrefix+at); err != nil || !found || accountID == "" {
		return cmp.Or(err, fmt.Errorf("cannot bind account %q: it needs an id and the stored key for %s", accountID, publicKey))
	}
	name := accountPrefix + at + "/" + url.PathEscape(accountID)
	if old, err := s.storage.Get(ctx, name); err != nil || old != nil {
		return err
	}
	return s.storage.Put(ctx, name, fmt.Appendf(nil, `{"version":%d}`, version))
}

// Find returns the key of an account that owner created. If the id was given
// out twice, as when a test network is reset, the later key wins.
func (s *Store) Find(ctx context.Context, network, owner, accountID string) (Entry, bool, error) {
	names, err := s.storage.Keys(ctx, accountPrefix+url.PathEscape(network)+"/")
	if err != nil {
		return Entry{}, false, err
	}
	var latest record
	for _, name := range names {
		at, ok := strings.CutSuffix(strings.TrimPrefix(name, accountPrefix), "/"+url.PathEscape(accountID))
		if !ok {
			continue
		}
		r, found, err := s.read(ctx, keyPrefix+at)
		if err != nil {
			return Entry{}, false, err
		}
		if found && r.Owner == owner && !r.Created.Before(latest.Created) {
			latest = r
		}
	}
	if latest.Version == 0 {
		return Entry{}, false, nil
	}
	e := latest.entry(accountID)
	e.PrivateKey, err = s.sealer.open(latest)
	return e, err == nil, err
}

// List returns every entry with its private key, the oldest first.
func (s *Store) List(ctx context.Context) ([]Entry, error) {
	entries, err := s.Public(ctx)
	for i := 0; err == nil && i < len(entries); i++ {
		entries[i], err = s.Unlock(ctx, entries[i])
	}
	if err != nil {
		return nil, err
	}
	return entries, nil
}

// Public is [Store.List] without the private keys, and needs no secret.
func (s *Store) Public(ctx context.Context) ([]Entry, error) {
	accounts, err := s.bindings(ctx)
	if err != nil {
		return nil, err
	}
	names, err := s.storage.Keys(ctx, keyPrefix)
	if err != nil {
		return nil, err
	}
	records := make([]record, len(names))
	for i, name := range names {
		if records[i], _, err = s.read(ctx, name); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(records, func(a, b record) int { return a.Created.Compare(b.Created) })
	var entries []Entry
	for _, r := range records {
		bound := accounts[place(r.Network, r.PublicKey)]
		if len(bound) == 0 {
			bound = []string{""}
		}
		for _, account := range bound {
			entries = append(entries, r.entry(account))
		}
	}
	return entries, nil
}

// Unlock adds the private key to an entry of [Store.Public].
func (s *Store) Unlock(ctx context.Context, e Entry) (Entry, error) {
	r, found, err := s.read(ctx, keyPrefix+place(e.Network, e.PublicKey))
	if err != nil || !found {
		return e, cmp.Or(err, fmt.Errorf("no key is stored for %s", e.PublicKey))
	}
	e.PrivateKey, err = s.sealer.open(r)
	return e, err
}

// bindings maps the place of each bound key to its accounts.
func (s *Store) bindings(ctx context.Context) (map[string][]string, error) {
	names, err := s.storage.Keys(ctx, accountPrefix)
	accounts := map[string][]string{}
	for _, name := range names {
		if cut := strings.LastIndexByte(name, '/'); cut > len(accountPrefix) {
			if account, err := url.PathUnescape(name[cut+1:]); err == nil {
				at := name[len(accountPrefix):cut]
				accounts[at] = append(accounts[at], account)
			}
		}
	}
	return accounts, err
}

func (s *Store) read(ctx context.Context, name string) (record, bool, error) {
	data, err := s.storage.Get(ctx, name)
	if err != nil || data == nil {
		return record{}, false, err
	}
	r, err := parseRecord(data)
	if err != nil {
		return record{}, false, fmt.Errorf("%s: %w", name, err)
	}
	return r, true, nil
}
