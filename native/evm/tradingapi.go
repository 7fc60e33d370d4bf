package evm

// tradingTools returns the uniswap mount's tools that use the Trading API.
func (m *Module) tradingTools() []tool { return nil }
