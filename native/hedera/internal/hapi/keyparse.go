package hapi

import (
	"encoding/asn1"
	"encoding/hex"
	"errors"
	"fmt"
	"strings"

	"github.com/decred/dcrd/dcrec/secp256k1/v4"
)

const (
	ed25519PublicDER   = "302a300506032b6570032100"
	ecdsaPublicDER     = "302d300706052b8104000a032200"
	ecdsaPublicLongDER = "3036301006072a8648ce3d020106052b8104000a032200"

	oidEd25519   = "1.3.101.112"
	oidSecp256k1 = "1.3.132.0.10"
	oidECKey     = "1.2.840.10045.2.1"
)

// ErrKeyKind is returned for a raw private key whose kind was not given: the
// same 32 bytes are a valid, and different, key of either kind.
var ErrKeyKind = errors.New("a raw key may be ECDSA or Ed25519: say which, or give its DER form")

var errPrivateForm = errors.New("not an ECDSA (secp256k1) or Ed25519 private key: give its DER or raw form, in hex")

func bareHex(s string) string { return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(s)), "0x") }

// ParsePrivateKey reads hex, with or without 0x: DER (PKCS #8 or SEC 1) or raw.
// Kind may be empty unless the key is 32 raw bytes; if given, it must match.
// Errors never quote s.
func ParsePrivateKey(s string, kind KeyKind) (PrivateKey, error) {
	b, err := hex.DecodeString(bareHex(s))
	if err != nil {
		return PrivateKey{}, errPrivateForm
	}
	if len(b) == 32 {
		if kind == "" {
			return PrivateKey{}, ErrKeyKind
		}
		return newPrivateKey(kind, b)
	}
	found, secret := unwrapKey(b)
	key, err := newPrivateKey(found, secret)
	if err == nil && kind != "" && kind != found {
		return PrivateKey{}, fmt.Errorf("the key is %s, not the kind given: correct the kind or leave it out", found)
	}
	return key, err
}

// unwrapKey finds the secret in a form that tells its kind, or returns no secret.
func unwrapKey(b []byte) (KeyKind, []byte) {
	if len(b) == 64 { // a seed followed by its public key
		if key, err := newPrivateKey(Ed25519, b[:32]); err == nil && key.public.raw == string(b[32:]) {
			return Ed25519, b[:32]
		}
	}
	var pkcs8 struct {
		Version   int
		Algorithm struct {
			ID    asn1.ObjectIdentifier
			Curve asn1.ObjectIdentifier `asn1:"optional"`
		}
		Key []byte
	}
	if !wholeDER(b, &pkcs8) {
		return ECDSA, unwrapSEC1(b, "")
	}
	var secret []byte
	switch algorithm := pkcs8.Algorithm.ID.String(); {
	case algorithm == oidECKey:
		return ECDSA, unwrapSEC1(pkcs8.Key, pkcs8.Algorithm.Curve.String())
	case algorithm == oidSecp256k1 && wholeDER(pkcs8.Key, &secret):
		return ECDSA, secret
	case algorithm == oidEd25519 && wholeDER(pkcs8.Key, &secret):
		return Ed25519, secret
	}
	return "", nil
}

// unwrapSEC1 reads an ECPrivateKey, whose curve may be named outside it.
func unwrapSEC1(b []byte, curve string) []byte {
	var sec1 struct {
		Version int
		Key     []byte
		Curve   asn1.ObjectIdentifier `asn1:"optional,explicit,tag:0"`
	}
	if !wholeDER(b, &sec1) {
		return nil
	}
	if len(sec1.Curve) > 0 {
		curve = sec1.Curve.String()
	}
	if curve != oidSecp256k1 {
		return nil
	}
	return sec1.Key
}

func wholeDER[T any](b []byte, into *T) bool {
	rest, err := asn1.Unmarshal(b, into)
	return err == nil && len(rest) == 0
}

// ParsePublicKey reads hex DER or raw hex, whose length tells the kind: 33
// bytes are ECDSA and 32 are Ed25519. A raw private key is 32 bytes too, and
// cannot be told from the latter. Errors never quote s.
func ParsePublicKey(s string) (PublicKey, error) {
	s = bareHex(s)
	for _, form := range []struct {
		prefix string
		kind   KeyKind
		size   int
	}{{"", Ed25519, 32}, {ed25519PublicDER, Ed25519, 32}, {"", ECDSA, 33}, {ecdsaPublicDER, ECDSA, 33}, {ecdsaPublicLongDER, ECDSA, 33}} {
		rest, ok := strings.CutPrefix(s, form.prefix)
		raw, err := hex.DecodeString(rest)
		if !ok || err != nil || len(raw) != form.size {
			continue
		}
		if _, err := secp256k1.ParsePubKey(raw); err == nil || form.kind == Ed25519 {
			return PublicKey{form.kind, string(raw)}, nil
		}
	}
	return PublicKey{}, errors.New("not an ECDSA (secp256k1) or Ed25519 public key: give its DER or raw form, in hex")
}
