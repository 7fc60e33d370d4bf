package evm

import "github.com/mdcp/mdcp/mounts"

type signer struct{ *mount }

func (m *Module) chainMount() (mounts.Catalog, []tool)   { return mounts.Catalog{}, nil }
func (m *Module) walletMount() (mounts.Catalog, []tool)  { return mounts.Catalog{}, nil }
func (m *Module) tokenMount() (mounts.Catalog, []tool)   { return mounts.Catalog{}, nil }
func (m *Module) uniswapMount() (mounts.Catalog, []tool) { return mounts.Catalog{}, m.tradingTools() }
