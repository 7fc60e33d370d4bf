// Package hapi is a small client of Hedera's consensus nodes: ids, keys, the
// seven transactions that mdcp sends, and their receipts.
//
// Messages are encoded by hand with protowire, and gRPC is spoken over the
// standard library's HTTP/2. Generated code and grpc-go register descriptors
// and codecs when a program starts, which every run of mdcp and every sandbox
// worker would pay for, whether or not it uses Hedera.
//
// To send at most once: make a [TxID], [Sign], store the [Signed] value, and
// only then [Network.Submit] it. After a crash, submit the stored value again
// or ask for its [Network.Receipt]. All amounts are integers in base units.
package hapi

import (
	"crypto/rand"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"
	"sync"
	"time"
)

// ID names an account, a token or a topic. The zero value means none.
type ID struct{ Shard, Realm, Num int64 }

// Ledger is a network's name, on which checksums depend.
type Ledger string

// The public networks. Any other Ledger has no checksums.
const (
	Mainnet    Ledger = "mainnet"
	Testnet    Ledger = "testnet"
	Previewnet Ledger = "previewnet"
)

// ParseID reads "0.0.123" or "0.0.123-vfmkw". A checksum must be right for the
// ledger; one that cannot be checked is refused rather than ignored. Errors
// never quote s, which may be a key put in the wrong place.
func ParseID(s string, ledger Ledger) (ID, error) {
	plain, _, checked := strings.Cut(s, "-")
	shard, rest, _ := strings.Cut(plain, ".")
	realm, num, _ := strings.Cut(rest, ".")
	id := ID{natural(shard), natural(realm), natural(num)}
	switch {
	case !id.valid():
		return ID{}, errors.New("not a Hedera id: write it like 0.0.1234")
	case checked && id.Checksummed(ledger) == plain:
		return ID{}, fmt.Errorf("the checksum of %s cannot be checked on this network: leave it off", id)
	case checked && id.Checksummed(ledger) != s:
		return ID{}, fmt.Errorf("the checksum of %s is wrong for %s: check the id and its network", id, ledger)
	}
	return id, nil
}

// natural reads a decimal with no sign or leading zero, or returns -1.
func natural(s string) int64 {
	n, err := strconv.ParseInt(s, 10, 64)
	if err != nil || n < 0 || strconv.FormatInt(n, 10) != s {
		return -1
	}
	return n
}

func (id ID) valid() bool { return id.Shard >= 0 && id.Realm >= 0 && id.Num > 0 }

// IsZero reports whether id names nothing.
func (id ID) IsZero() bool { return id == ID{} }

// String returns the form "0.0.123".
func (id ID) String() string { return fmt.Sprintf("%d.%d.%d", id.Shard, id.Realm, id.Num) }

// Checksummed returns the HIP-15 form, or the plain one on an unknown ledger.
func (id ID) Checksummed(ledger Ledger) string {
	const p3, p5, weight, scramble = 26 * 26 * 26, 26 * 26 * 26 * 26 * 26, 31, 1_000_003
	plain := id.String()
	hash, known := map[Ledger]int64{Mainnet: 0, Testnet: 1, Previewnet: 2}[ledger]
	if !known {
		return plain
	}
	for range 6 { // the ledger's byte is followed by six zeros
		hash = hash * weight % p5
	}
	var weighted int64
	var alternate [2]int64
	for i, c := range plain {
		digit := int64(c - '0')
		if c == '.' {
			digit = 10
		}
		weighted = (weighted*weight + digit) % p3
		alternate[i%2] = (alternate[i%2] + digit) % 11
	}
	n := (((int64(len(plain)%5)*11+alternate[0])*11+alternate[1])*p3 + weighted + hash) % p5 * scramble % p5
	var letters [5]byte
	for i := 4; i >= 0; i-- {
		letters[i], n = byte('a'+n%26), n/26
	}
	return plain + "-" + string(letters[:])
}

// MarshalText writes the plain form, and nothing for the zero ID.
func (id ID) MarshalText() ([]byte, error) {
	if id.IsZero() {
		return nil, nil
	}
	return []byte(id.String()), nil
}

// UnmarshalText reads what MarshalText wrote.
func (id *ID) UnmarshalText(b []byte) (err error) {
	if *id = (ID{}); len(b) > 0 {
		*id, err = ParseID(string(b), "")
	}
	return err
}

// TxID names a transaction. The network runs each at most once.
type TxID struct {
	Payer   ID
	Seconds int64 // the start of validity, in Unix time
	Nanos   int32
}

// issued holds this process's recent start times, in Unix nanoseconds.
var issued struct {
	sync.Mutex
	starts map[int64]struct{}
	pruned time.Time
}

// NewTxID returns a fresh id that starts 3 to 8 s before now, as nodes refuse a
// start ahead of their clock. The start is drawn from the 5e9 nanoseconds of
// that window: it never repeats within a process, and two processes that ask at
// once collide with a chance of one in five billion.
func NewTxID(payer ID, now time.Time) TxID {
	issued.Lock()
	defer issued.Unlock()
	if issued.starts == nil {
		issued.starts = map[int64]struct{}{}
	}
	if now.Sub(issued.pruned).Abs() > time.Minute {
		oldest := now.Add(-time.Hour).UnixNano()
		maps.DeleteFunc(issued.starts, func(start int64, _ struct{}) bool { return start < oldest })
		issued.pruned = now
	}
	for {
		var random [8]byte
		_, _ = rand.Read(random[:]) // documented never to fail
		start := now.Add(-3*time.Second - time.Duration(binary.BigEndian.Uint64(random[:])%5e9))
		if _, taken := issued.starts[start.UnixNano()]; !taken {
			issued.starts[start.UnixNano()] = struct{}{}
			return TxID{payer, start.Unix(), int32(start.Nanosecond())}
		}
	}
}

// ParseTxID reads the form of [TxID.String] or of [TxID.Mirror].
func ParseTxID(s string) (TxID, error) {
	account, start, ok := strings.Cut(s, "@")
	seconds, nanos, _ := strings.Cut(start, ".")
	if !ok {
		account, start, _ = strings.Cut(s, "-")
		seconds, nanos, _ = strings.Cut(start, "-")
	}
	payer, err := ParseID(account, "")
	id := TxID{payer, natural(seconds), int32(natural("1"+nanos) - 1e9)}
	if err != nil || len(nanos) != 9 || !id.valid() {
		return TxID{}, errors.New("not a transaction id: write it like 0.0.1234@1700000000.000000001")
	}
	return id, nil
}

func (t TxID) valid() bool { return t.Payer.valid() && t.Seconds > 0 && t.Nanos >= 0 && t.Nanos < 1e9 }

// Start returns the time from which the transaction is valid.
func (t TxID) Start() time.Time { return time.Unix(t.Seconds, int64(t.Nanos)).UTC() }

// String returns the form "0.0.2@1700000000.000000001".
func (t TxID) String() string { return fmt.Sprintf("%s@%d.%09d", t.Payer, t.Seconds, t.Nanos) }

// Mirror returns the mirror node's form, "0.0.2-1700000000-000000001".
func (t TxID) Mirror() string { return fmt.Sprintf("%s-%d-%09d", t.Payer, t.Seconds, t.Nanos) }

// MarshalText writes the form of String, and nothing for the zero TxID.
func (t TxID) MarshalText() ([]byte, error) {
	if t == (TxID{}) {
		return nil, nil
	}
	return []byte(t.String()), nil
}

// UnmarshalText reads what MarshalText wrote.
func (t *TxID) UnmarshalText(b []byte) (err error) {
	if *t = (TxID{}); len(b) > 0 {
		*t, err = ParseTxID(string(b))
	}
	return err
}
