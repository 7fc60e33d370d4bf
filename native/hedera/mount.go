package hedera

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/mdcp/mdcp/mounts"
	"github.com/mdcp/mdcp/native/hedera/internal/keystore"
)

// Mount returns the mount "hts" or "hcs", each a [mounts.Signer]. The first is
// also a [mounts.Starter], and keeps the keys of created accounts in its
// storage. Any other name gives a mount that is down.
func (m *Module) Mount(name string) mounts.Mount {
	switch name {
	case "hts":
		return tokenMount{&mount{m, sync.OnceValue(m.tokenCatalog)}}
	case "hcs":
		return &mount{m, sync.OnceValue(m.topicCatalog)}
	}
	return mounts.Down(fmt.Sprintf("no Hedera mount is called %q: use hts or hcs", name))
}

type mount struct {
	*Module
	catalog func() *mounts.Catalog
}

var _ mounts.Signer = (*mount)(nil)

type tokenMount struct{ *mount }

func (t tokenMount) Start(host mounts.Host) {
	t.keystore.Store(keystore.New(host.Storage, t.keystoreSecret()))
}

func (s *mount) Catalog(context.Context) (*mounts.Catalog, error) { return s.catalog(), nil }

func (s *mount) Call(ctx context.Context, call mounts.Call) (mounts.Result, error) {
	var read func(context.Context, *mounts.Scope, *arguments) (json.RawMessage, error)
	switch call.Tool {
	case "network":
		read = s.readNetwork
	case "tokenInfo":
		read = s.readToken
	case "balances":
		read = s.readBalances
	case "messages":
		read = s.readMessages
	default:
		return mounts.Result{}, mounts.Failf(mounts.Unavailable, "%s is not a read: it runs only as a step of an approved plan, with the effect chain", call.Tool)
	}
	s.mirror.catchUp(ctx)
	data, err := read(ctx, call.Scope, &arguments{json: call.Args})
	if err != nil {
		return mounts.Result{}, err
	}
	return mounts.Result{Data: data}, nil
}
