package defillama

const (
	profileShape = `{name:str symbol?:str|null description?:str|null url?:str category?:str|null chains?:[str]
		currentChainTvls?:<num> mcap?:num|null parentProtocol?:str}`
	holdersShape = `[{name:str slug:str category?:str|null chains:[str] tvl:num|null chainTvls:<num> change_1d?:num|null change_7d?:num|null
		tokenBreakdowns?:{ownTokens:num stablecoins:num majors:num others:num} mcap?:num|null}]`
	// datedTvlShape is keyed by Unix seconds, then by name.
	datedTvlShape = `<<{tvl?:num staking?:num pool2?:num borrowed?:num}>>`
)

func currencyArg() arg { return choice("currency", "USD by default.", "usd", "token", "raw") }

func paidTvlEndpoints() []endpoint {
	key := choice("key", "Plain TVL by default; all adds the other four to it.", "all", "staking", "borrowed", "vesting", "pool2")
	const balances = `{date:num|str tvl:<num>}`
	return []endpoint{{
		name: "protocol.getProtocolProfile", host: apiHost, path: "/v2/metrics/tvl/protocol/{protocol}", life: listLife,
		args:    []arg{protocolArg()},
		doc:     "One protocol's profile and current TVL on each chain, without the history.",
		returns: profileShape,
	}, {
		name: "protocol.getTvlChart", host: apiHost, path: "/v2/chart/tvl/protocol/{protocol}", life: slowLife,
		args:    []arg{protocolArg(), key},
		doc:     "One protocol's TVL, staked or borrowed value over time, as [Unix seconds, USD].",
		returns: seriesShape,
	}, {
		name: "protocol.getTvlChartByChain", host: apiHost, path: "/v2/chart/tvl/protocol/{protocol}/chain-breakdown", life: slowLife,
		args:    []arg{protocolArg(), key},
		doc:     "One protocol's TVL over time, split by chain.",
		returns: splitSeriesShape,
	}, {
		name: "protocol.getTvlChartByToken", host: apiHost, path: "/v2/chart/tvl/protocol/{protocol}/token-breakdown", life: slowLife,
		args:    []arg{protocolArg(), key, currencyArg()},
		doc:     "One protocol's TVL over time, split by deposited token.",
		returns: splitSeriesShape,
	}, {
		name: "protocol.getInflows", host: apiHost, path: "/inflows/{protocol}/{timestamp}", life: listLife,
		args:    []arg{protocolArg(), moment("timestamp", "").need()},
		doc:     "Money that entered or left one protocol (inflows, outflows) for a date, with its token balances then and now.",
		returns: `{outflows:num oldTokens:` + balances + ` currentTokens:` + balances + `}`,
	}, {
		name: "protocol.getCategories", host: apiHost, path: "/categories", life: slowLife,
		doc:     "The protocols in each category (sector), and category TVL history keyed by Unix seconds, then category.",
		returns: `{categories:<[str]> chart:` + datedTvlShape + `}`,
	}, {
		name: "protocol.getChainAssets", host: apiHost, path: "/chainAssets", life: listLife,
		doc:     "Value of the assets on each chain: native, canonically bridged and third-party bridged. Keyed by chain, beside one timestamp. Amounts are text.",
		returns: `<<{total:str breakdown:<str>}>|num>`,
	}}
}

func treasuryEndpoints() []endpoint {
	key := choice("key", "The protocol's own tokens are left out by default.", "OwnTokens", "all")
	return []endpoint{{
		name: "treasury.getTreasuries", host: apiHost, path: "/treasuries", life: listLife,
		doc:     "Every protocol or DAO treasury with its value in USD, split into own tokens, stablecoins, majors and the rest.",
		returns: holdersShape,
	}, {
		name: "treasury.getEntities", host: apiHost, path: "/entities", life: listLife,
		doc:     "On-chain holdings in USD of tracked entities, such as funds and foundations.",
		returns: holdersShape,
	}, {
		name: "treasury.getTreasury", host: apiHost, path: "/v2/metrics/treasury/protocol/{protocol}", life: listLife,
		args:    []arg{protocolArg()},
		doc:     "One protocol's current treasury value on each chain.",
		returns: profileShape,
	}, {
		name: "treasury.getTreasuryChart", host: apiHost, path: "/v2/chart/treasury/protocol/{protocol}", life: slowLife,
		args:    []arg{protocolArg(), key},
		doc:     "One protocol's treasury value over time, as [Unix seconds, USD].",
		returns: seriesShape,
	}, {
		name: "treasury.getTreasuryChartByChain", host: apiHost, path: "/v2/chart/treasury/protocol/{protocol}/chain-breakdown", life: slowLife,
		args:    []arg{protocolArg(), key},
		doc:     "One protocol's treasury value over time, split by chain.",
		returns: splitSeriesShape,
	}, {
		name: "treasury.getTreasuryChartByToken", host: apiHost, path: "/v2/chart/treasury/protocol/{protocol}/token-breakdown", life: slowLife,
		args:    []arg{protocolArg(), key, currencyArg()},
		doc:     "One protocol's treasury value over time, split by token held.",
		returns: splitSeriesShape,
	}}
}

func oracleEndpoints() []endpoint {
	oracle := str("protocol", `Oracle name, such as "Chainlink".`)
	return []endpoint{{
		name: "oracle.getOracles", host: apiHost, path: "/v2/metrics/oracle", life: slowLife,
		doc:     "Every price oracle, with the protocols that rely on it.",
		returns: `{oracles:<[str]>}`,
	}, {
		name: "oracle.getOraclesOverview", host: apiHost, path: "/oracles", life: slowLife,
		doc:     "Every oracle's protocols and chains, and its value secured keyed by Unix seconds, then oracle.",
		returns: `{oracles:<[str]> chainsByOracle:<[str]> chart:` + datedTvlShape + `}`,
	}, {
		name: "oracle.getOracleChart", host: apiHost, life: slowLife,
		path: "/v2/chart/oracle/protocol/{protocol}", shorter: []string{"/v2/chart/oracle"},
		args:    []arg{oracle},
		doc:     "Total value secured (TVS) by one oracle or all, as [Unix seconds, USD].",
		returns: seriesShape,
	}, {
		name: "oracle.getOracleChartByChain", host: apiHost, life: slowLife,
		path: "/v2/chart/oracle/protocol/{protocol}/chain-breakdown", shorter: []string{"/v2/chart/oracle/chain-breakdown"},
		args:    []arg{oracle},
		doc:     "Value secured by one oracle or all over time, split by chain." + splitRowsDoc,
		returns: splitRowsShape,
	}, {
		name: "oracle.getChainChart", host: apiHost, path: "/v2/chart/oracle/chain/{chain}", life: slowLife,
		args:    []arg{chainArg().need()},
		doc:     "Value secured by all oracles on one chain, as [Unix seconds, USD].",
		returns: seriesShape,
	}, {
		name: "oracle.getChartByOracle", host: apiHost, life: slowLife,
		path: "/v2/chart/oracle/chain/{chain}/protocol-breakdown", shorter: []string{"/v2/chart/oracle/protocol-breakdown"},
		args:    []arg{chainArg()},
		doc:     "Oracle market share: value secured on one chain or all over time, split by oracle." + splitRowsDoc,
		returns: splitRowsShape,
	}}
}

func forkEndpoints() []endpoint {
	return []endpoint{{
		name: "fork.getForks", host: apiHost, path: "/v2/metrics/fork", life: slowLife,
		doc:     "The forks of each protocol whose code was copied, keyed by the original.",
		returns: `<[str]>`,
	}, {
		name: "fork.getForksOverview", host: apiHost, path: "/forks", life: slowLife,
		doc:     "The forks of each protocol, and their TVL keyed by Unix seconds, then the original.",
		returns: `{forks:<[str]> chart:` + datedTvlShape + `}`,
	}, {
		name: "fork.getForkChart", host: apiHost, path: "/v2/chart/fork/protocol/{protocol}", life: slowLife,
		args:    []arg{protocolArg()},
		doc:     "TVL of all the forks of one protocol, as [Unix seconds, USD].",
		returns: seriesShape,
	}, {
		name: "fork.getForkChartByProtocol", host: apiHost, path: "/v2/chart/fork/protocol-breakdown", life: slowLife,
		doc:     "TVL of forks over time, split by the original protocol." + splitRowsDoc,
		returns: splitRowsShape,
	}}
}
