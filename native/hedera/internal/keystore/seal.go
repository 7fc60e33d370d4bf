package keystore

import (
	"crypto/cipher"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"golang.org/x/crypto/argon2"
	"golang.org/x/crypto/chacha20poly1305"
)

// Version 1 is XChaCha20-Poly1305 under Argon2id with these costs. They are not
// stored, so a damaged record cannot ask for all the memory there is.
const (
	version     = 1
	argonPasses = 2
	argonKiB    = 19 << 10
	saltBytes   = 16
)

// ErrSecret reports a key that the store's secret does not open.
var ErrSecret = errors.New("cannot decrypt the key: it needs the HEDERA_KEYSTORE_PASSWORD, or else the operator key, that was in force when it was made")

var errDamaged = errors.New("the stored key is damaged; restore the state folder from a backup")

// A record is a stored key. Its JSON names are a format.
type record struct {
	Version       int       `json:"version"`
	Network       string    `json:"network"`
	Owner         string    `json:"owner"`
	PublicKey     string    `json:"publicKey"`
	TransactionID string    `json:"transactionId"`
	Created       time.Time `json:"created"`
	Salt          []byte    `json:"salt"`
	Nonce         []byte    `json:"nonce"`
	Sealed        []byte    `json:"sealed"`
}

func parseRecord(data []byte) (record, error) {
	var r record
	err := json.Unmarshal(data, &r)
	switch {
	case r.Version > version:
		return record{}, fmt.Errorf("the key is stored in format %d, and this mdcp reads %d; upgrade mdcp", r.Version, version)
	case err != nil, r.Version != version, len(r.Salt) != saltBytes, len(r.Nonce) != chacha20poly1305.NonceSizeX:
		return record{}, errDamaged
	}
	return r, nil
}

func (r record) entry(accountID string) Entry {
	return Entry{Network: r.Network, Owner: r.Owner, PublicKey: r.PublicKey, TransactionID: r.TransactionID, AccountID: accountID}
}

// label is authenticated with the key, so that it cannot be passed off as another's.
func (r record) label() []byte {
	return fmt.Appendf(nil, "%d %q %q %q %q", r.Version, r.Network, r.Owner, r.PublicKey, r.TransactionID)
}

// A sealer encrypts under one salt of its own, and derives once for each salt it meets.
type sealer struct {
	secret []byte

	mu      sync.Mutex
	salt    []byte
	ciphers map[string]cipher.AEAD
}

func random(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.Read(b) // It never fails.
	return b
}

// derive needs s.mu, which also keeps the memory to one derivation's.
func (s *sealer) derive(salt []byte) (cipher.AEAD, error) {
	if aead := s.ciphers[string(salt)]; aead != nil {
		return aead, nil
	}
	if len(s.secret) == 0 {
		return nil, errors.New("the keystore has no secret; set HEDERA_KEYSTORE_PASSWORD or HEDERA_OPERATOR_KEY")
	}
	aead, err := chacha20poly1305.NewX(argon2.IDKey(s.secret, salt, argonPasses, argonKiB, 1, chacha20poly1305.KeySize))
	if s.ciphers == nil {
		s.ciphers = map[string]cipher.AEAD{}
	}
	s.ciphers[string(salt)] = aead
	return aead, err
}

func (s *sealer) seal(e Entry) ([]byte, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.salt == nil {
		s.salt = random(saltBytes)
	}
	aead, err := s.derive(s.salt)
	if err != nil {
		return nil, err
	}
	r := record{
		Version: version, Network: e.Network, Owner: e.Owner, PublicKey: e.PublicKey, TransactionID: e.TransactionID,
		Created: time.Now().UTC(), Salt: s.salt, Nonce: random(aead.NonceSize()),
	}
	r.Sealed = aead.Seal(nil, r.Nonce, []byte(e.PrivateKey), r.label())
	return json.Marshal(r)
}

func (s *sealer) open(r record) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	aead, err := s.derive(r.Salt)
	if err != nil {
		return "", err
	}
	key, err := aead.Open(nil, r.Nonce, r.Sealed, r.label())
	if err != nil {
		return "", ErrSecret
	}
	return string(key), nil
}
