package profiles

import (
	"slices"
	"strings"
	"sync"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/hedera"
)

// hederaSection is the top-level hedera section, which hts and hcs share.
type hederaSection struct {
	// missing says what to do before the module can be built, and unplaced is
	// the part of it that leaves the mirror node unknown.
	missing, unplaced []string
	module            func() (*hedera.Module, error)
}

// readHedera reads the section whichever mounts load, so that every mistake in
// the file is found and every secret is known. It builds no module yet.
func (l *loader) readHedera(f field) error {
	f.r = l.newReader()
	f.r.filled = true
	f.only("network", "operator_id", "operator_key", "key_type", "mirror_url", "keystore_password", "nodes")
	s, c := &l.hedera, &l.config.Hedera
	c.OperatorID = l.orVariable(f.get("operator_id"), "HEDERA_OPERATOR_ID").word()
	c.OperatorKey = l.orVariable(f.get("operator_key"), "HEDERA_OPERATOR_KEY").word()
	f.r.missing = nil // Without its operator a module still reads.

	l.readHederaPlace(f)
	s.unplaced = slices.Clone(f.r.missing)
	c.KeyType = strings.ToLower(l.orVariable(f.get("key_type"), "HEDERA_OPERATOR_KEY_TYPE").word())
	c.KeystorePassword = l.orVariable(f.get("keystore_password"), "HEDERA_KEYSTORE_PASSWORD").text()
	if nodes := f.get("nodes").textMap(); len(nodes) > 0 {
		c.Nodes = nodes
	}
	s.missing = f.r.missing
	s.module = sync.OnceValues(func() (*hedera.Module, error) { return hedera.New(*c) })

	found := secretSet{}
	found.addHederaKey(c.OperatorKey)
	found.addHederaKey(l.env["HEDERA_OPERATOR_KEY"])
	found.add(c.KeystorePassword)
	l.guard(found, f.r.used)
	return f.r.err
}

// readHederaPlace reads which network is meant. The mirror preset is written in
// terms of the variables, so the file's values take their place.
func (l *loader) readHederaPlace(f field) {
	c, network, mirror := &l.config.Hedera, f.get("network"), f.get("mirror_url")
	if network.set() {
		l.env["HEDERA_NETWORK"] = network.word()
	}
	if mirror.set() {
		address := l.location(mirror)
		if address != "" && !isWebURL(address) {
			unusable(mirror, "should be an http or https URL")
		}
		l.env["HEDERA_MIRROR_URL"] = address
	}
	c.Network = strings.ToLower(strings.TrimSpace(l.env["HEDERA_NETWORK"]))
	c.MirrorURL = strings.TrimSpace(l.env["HEDERA_MIRROR_URL"])
	l.secrets.named("", c.MirrorURL)
}

// addHederaKey adds a private key and the 32 bytes within it, which are all
// that a thief needs.
func (s secretSet) addHederaKey(key string) {
	const raw, octets = 64, "0420" // in DER, the header of a string of 32 bytes
	s.addKey(key)
	digits := strings.TrimPrefix(strings.TrimSpace(key), "0x")
	if len(digits) == 2*raw { // Ed25519's seed, then its public key
		s.addKey(digits[:raw])
		return
	}
	for i := 0; i+len(octets)+raw <= len(digits); i += 2 {
		if rest, ok := strings.CutPrefix(digits[i:], octets); ok {
			s.addKey(rest[:raw])
			return
		}
	}
}

// hederaMount returns the reader of one of the module's mounts. A mount that is
// up is never wrapped, so the ledger sees that it signs.
func hederaMount(name string) func(*loader, field) mounts.Mount {
	return func(l *loader, f field) mounts.Mount {
		problems := l.hedera.missing
		if len(problems) == 0 {
			module, err := l.hedera.module()
			if err == nil {
				return module.Mount(name)
			}
			problems = []string{"fix the hedera settings (" + err.Error() + ")"}
		}
		for _, problem := range problems {
			f.r.lacks(problem)
		}
		return nil
	}
}

// placeMirror takes the mirror preset down if the section fails to say where it
// is, or it would fall back on another network's.
func (l *loader) placeMirror(e *entry, f field) {
	if e.spec.Name == "mirror" && e.api.Document != "" && f.get("launch").set() {
		for _, problem := range l.hedera.unplaced {
			f.r.lacks(problem)
		}
	}
}
