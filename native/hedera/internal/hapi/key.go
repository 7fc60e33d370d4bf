package hapi

import (
	"bytes"
	"crypto/ed25519"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"fmt"

	"github.com/decred/dcrd/dcrec/secp256k1/v4"
	"github.com/decred/dcrd/dcrec/secp256k1/v4/ecdsa"
	"golang.org/x/crypto/sha3"
)

// KeyKind is a signature scheme. The empty kind means not given.
type KeyKind string

// The kinds of key that can sign for an account.
const (
	ECDSA   KeyKind = "ecdsa" // on secp256k1
	Ed25519 KeyKind = "ed25519"
)

// PrivateKey signs. Only [PrivateKey.DER] reveals it: printing or marshalling
// it, or a struct that holds it, shows no secret. The zero value is no key.
type PrivateKey struct {
	public PublicKey
	secret func() []byte // a func, because fmt cannot look inside one
}

// PublicKey is comparable with ==. The zero value is no key.
type PublicKey struct {
	kind KeyKind
	raw  string
}

// GenerateKey makes a key from the system's random source.
func GenerateKey(kind KeyKind) (PrivateKey, error) {
	secret := make([]byte, 32)
	_, _ = rand.Read(secret) // documented never to fail
	return newPrivateKey(kind, secret)
}

func newPrivateKey(kind KeyKind, secret []byte) (PrivateKey, error) {
	if len(secret) != 32 {
		return PrivateKey{}, errPrivateForm
	}
	var public []byte
	switch kind {
	case Ed25519:
		public = ed25519.NewKeyFromSeed(secret)[32:]
	case ECDSA:
		var n secp256k1.ModNScalar
		if overflow := n.SetByteSlice(secret); overflow || n.IsZero() {
			return PrivateKey{}, errors.New("the key is out of range for ECDSA: copy it again")
		}
		public = secp256k1.NewPrivateKey(&n).PubKey().SerializeCompressed()
	default:
		return PrivateKey{}, errors.New("the kind of key must be ecdsa or ed25519")
	}
	return PrivateKey{PublicKey{kind, string(public)}, func() []byte { return secret }}, nil
}

// Kind returns the key's scheme.
func (k PrivateKey) Kind() KeyKind { return k.public.kind }

// Public returns the key's public half.
func (k PrivateKey) Public() PublicKey { return k.public }

// String names the key without revealing it.
func (k PrivateKey) String() string { return fmt.Sprintf("private %s key of %s", k.Kind(), k.public) }

// DER returns the secret as hex DER, which the portal and the SDKs read.
func (k PrivateKey) DER() string {
	switch k.Kind() {
	case ECDSA:
		return "3030020100300706052b8104000a04220420" + hex.EncodeToString(k.secret())
	case Ed25519:
		return "302e020100300506032b657004220420" + hex.EncodeToString(k.secret())
	}
	return ""
}

// signaturePair returns the SignaturePair message for a transaction body.
func (k PrivateKey) signaturePair(body []byte) message {
	pair := message{}.text(1, k.public.raw)
	if k.Kind() == Ed25519 {
		return pair.bytes(3, ed25519.Sign(ed25519.NewKeyFromSeed(k.secret()), body))
	}
	compact := ecdsa.SignCompact(secp256k1.PrivKeyFromBytes(k.secret()), keccak(body), true)
	return pair.bytes(6, compact[1:]) // r and s, without the recovery byte
}

// Kind returns the key's scheme.
func (k PublicKey) Kind() KeyKind { return k.kind }

// IsZero reports whether k is no key.
func (k PublicKey) IsZero() bool { return k == PublicKey{} }

// String returns raw hex, as the mirror node shows it.
func (k PublicKey) String() string { return hex.EncodeToString([]byte(k.raw)) }

// DER returns hex DER.
func (k PublicKey) DER() string {
	switch k.kind {
	case ECDSA:
		return ecdsaPublicDER + k.String()
	case Ed25519:
		return ed25519PublicDER + k.String()
	}
	return ""
}

// EVMAddress returns an ECDSA key's alias as lower-case 0x hex, and "" for any other key.
func (k PublicKey) EVMAddress() string {
	if alias := k.alias(); alias != nil {
		return "0x" + hex.EncodeToString(alias)
	}
	return ""
}

func (k PublicKey) alias() []byte {
	point, err := secp256k1.ParsePubKey([]byte(k.raw))
	if err != nil {
		return nil
	}
	return bytes.Clone(keccak(point.SerializeUncompressed()[1:])[12:])
}

func keccak(b []byte) []byte {
	h := sha3.NewLegacyKeccak256()
	h.Write(b)
	return h.Sum(nil)
}
