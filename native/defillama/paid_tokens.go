package defillama

func tokenEndpoints() []endpoint {
	return []endpoint{{
		name: "token.getTokenProtocols", host: apiHost, path: "/tokenProtocols/{symbol}", life: listLife,
		args:    []arg{str("symbol", `Such as "usdt".`).need()},
		doc:     "Where a token is used: the protocols that hold it, with amounts in USD.",
		returns: `[{name:str category:str|null amountUsd:<num>}]`,
	}, {
		name: "token.getHistoricalLiquidity", host: apiHost, path: "/historicalLiquidity/{token}", life: slowLife,
		args:    []arg{str("token", `Such as "usdt".`).need()},
		doc:     "A token's liquidity over time. DefiLlama does not document the result: look at it first.",
		returns: `any`,
	}, {
		name: "token.getEmissions", host: apiHost, path: "/emissions", life: slowLife,
		doc: "Every token with an unlock (vesting) schedule: circulating and locked supply, and the next unlock.",
		returns: `[{name:str token:str gecko_id?:str|null circSupply:num totalLocked:num maxSupply:num unlocksPerDay?:num mcap?:num|null
			nextEvent?:{date:num toUnlock:num} events?:[{timestamp:num description:str noOfTokens:[num] category?:str unlockType?:str}]|null}]`,
	}, {
		name: "token.getEmission", host: apiHost, path: "/emission/{protocol}", life: slowLife,
		args: []arg{protocolArg()},
		doc:  "One token's unlock (vesting) schedule, and its allocation to insiders, airdrops and others.",
		returns: `{lastModified?:str body:{metadata:{token:str total?:num notes?:[str] sources?:[str]}
			documentedData:{data:[{label:str data:[{timestamp:num unlocked:num rawEmission?:num burned?:num}]}]
			tokenAllocation:{current:<num> final:<num> progress:<num>}}}}`,
	}, {
		name: "token.getNarrativePerformance", host: fdvSection, path: "/performance/{period}", life: slowLife,
		args:    []arg{choice("period", "Days, or the year to date.", "7", "30", "365", "ytd").need()},
		doc:     "Price performance of narratives (AI, memes, gaming…), weighted by market cap. Each row has date and one field for each narrative.",
		returns: `[<num>]`,
	}, {
		name: "stablecoin.getStablecoinDominance", host: stablecoinsHost, path: "/stablecoindominance/{chain}", life: slowLife,
		args:    []arg{chainArg().need(), stablecoinArg("stablecoin")},
		doc:     "Stablecoin dominance on one chain over time: the total market cap and the largest coin.",
		returns: `[{date:str|num totalCirculatingUSD:` + supplyShape + ` greatestMcap?:{gecko_id:str symbol:str mcap:num}}]`,
	}}
}

func eventEndpoints() []endpoint {
	return []endpoint{{
		name: "events.getHacks", host: apiHost, path: "/hacks", life: slowLife,
		doc: "Every recorded hack or exploit, with the amount stolen in USD and the technique.",
		returns: `[{date:num name:str amount:num|null chain:[str]|null classification:str|null technique:str|null
			targetType?:str bridgeHack?:bool returnedFunds?:num|null source?:str}]`,
	}, {
		name: "events.getRaises", host: apiHost, path: "/raises", life: slowLife,
		doc: "Every recorded fundraising round, with its size and its investors (venture capital).",
		returns: `{raises:[{date:num name:str round:str|null amount:num|null valuation?:num|str|null chains:[str] sector?:str|null category?:str|null
			leadInvestors:[str] otherInvestors:[str] source?:str}]}`,
	}}
}

func paidYieldEndpoints() []endpoint {
	const (
		pool    = `pool:str chain:str project:str symbol:str tvlUsd:num apy:num|null stablecoin:bool underlyingTokens?:[str]|null`
		lending = `apyBase:num|null apyReward:num|null apyBaseBorrow:num|null apyRewardBorrow:num|null
			totalSupplyUsd:num|null totalBorrowUsd:num|null debtCeilingUsd?:num|null`
	)
	return []endpoint{{
		name: "yield.getBorrowPools", host: yieldsHost, path: "/poolsBorrow", life: listLife,
		doc:     "Borrow rates in percent of every lending market, with loan-to-value and the amounts supplied and borrowed.",
		returns: `{status:str data:[{` + pool + ` ` + lending + ` ltv:num|null borrowable?:bool|null}]}`,
	}, {
		name: "yield.getHistoricalBorrowData", host: yieldsHost, path: "/chartLendBorrow/{pool}", life: slowLife,
		args:    []arg{str("pool", "The pool field of a row of getBorrowPools.").need()},
		doc:     "History of one lending market's borrow and supply rates. Timestamps are ISO text.",
		returns: `{status:str data:[{timestamp:str ` + lending + `}]}`,
	}, {
		name: "yield.getPoolsWithAddresses", host: yieldsHost, path: "/poolsOld", life: listLife,
		doc:     "Every yield pool with its older id, pool_old, which is often its contract address.",
		returns: `{status:str data:[{pool_old:str ` + pool + ` url?:str}]}`,
	}, {
		name: "yield.getLiquidStakingRates", host: yieldsHost, path: "/lsdRates", life: listLife,
		doc:     "Expected and market exchange rates of liquid staking tokens (LSD, LST), with their ETH peg and fee.",
		returns: `[{name:str symbol:str|null address:str type:str|null expectedRate:num|null marketRate:num|null ethPeg:num|null fee:num|null}]`,
	}}
}
