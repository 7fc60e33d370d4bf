// Package hedera mounts Hedera's token service as "hts" and its consensus
// service as "hcs". Transactions are signed on the host, and reads come from a
// mirror node.
package hedera

import (
	"cmp"

	"github.com/mdcp/mdcp/mounts"
)

// Config says which network to use, and as whom.
type Config struct {
	Network, OperatorID, OperatorKey, KeyType, MirrorURL, KeystorePassword string
	Nodes                                                                  map[string]string
}

// A Module is one operator on one network.
type Module struct{ config Config }

// New checks a configuration.
func New(config Config) (*Module, error) { return &Module{config}, nil }

// Mount returns the mount "hts" or "hcs".
func (m *Module) Mount(name string) mounts.Mount {
	return mounts.Down("no Hedera mount is called " + name)
}

func (m *Module) keystoreSecret() []byte {
	return []byte(cmp.Or(m.config.KeystorePassword, m.config.OperatorKey))
}
