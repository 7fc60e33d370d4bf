package evm

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/mdcp/mdcp/internal/rawjson"
	"github.com/mdcp/mdcp/mounts"
)

// Mount returns the mount "chain", "token", "wallet" or "uniswap". The mounts
// token and uniswap implement [mounts.Signer]. Any other name gives a mount that is down.
func (m *Module) Mount(name string) mounts.Mount {
	switch name {
	case "chain":
		return m.newMount(m.chainMount)
	case "wallet":
		return m.newMount(m.walletMount)
	case "token":
		return signer{m.newMount(m.tokenMount)}
	case "uniswap":
		return signer{m.newMount(m.uniswapMount)}
	}
	return mounts.Down(fmt.Sprintf("no EVM mount is called %q: use chain, token, wallet or uniswap", name))
}

type mount struct {
	m    *Module
	load func() (*mounts.Catalog, []tool)
}

func (m *Module) newMount(describe func() (mounts.Catalog, []tool)) *mount {
	return &mount{m, sync.OnceValues(func() (*mounts.Catalog, []tool) {
		catalog, tools := describe()
		for _, t := range tools {
			t.Effect, t.Live = mounts.View, t.step == nil
			if t.step != nil {
				t.Effect = mounts.Chain
			}
			catalog.Tools = append(catalog.Tools, t.Tool)
		}
		return &catalog, tools
	})}
}

func (m *mount) Catalog(context.Context) (*mounts.Catalog, error) {
	catalog, _ := m.load()
	return catalog, nil
}

func (m *mount) tool(name string) tool {
	_, tools := m.load()
	for _, t := range tools {
		if t.Name == name {
			return t
		}
	}
	return tool{}
}

func (m *mount) Call(ctx context.Context, call mounts.Call) (mounts.Result, error) {
	read := m.tool(call.Tool).read
	if read == nil {
		return mounts.Result{}, mounts.Failf(mounts.Unavailable, "%s is not a read: it runs only as a step of an approved plan, with the effect chain", call.Tool)
	}
	v, err := m.m.view(ctx, call.Scope)
	if err != nil {
		return mounts.Result{}, public(err)
	}
	value, err := read(ctx, v, call)
	if err != nil {
		return mounts.Result{}, public(err)
	}
	return mounts.Result{Data: rawjson.Marshal(value)}, nil
}

// public returns the failure inside one of this package's errors.
func public(err error) error {
	if failure := (*mounts.Failure)(nil); errors.As(err, &failure) {
		return &mounts.Failure{Code: failure.Code, Message: err.Error()}
	}
	return err
}
