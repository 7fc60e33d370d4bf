package defillama

func bridgeEndpoints() []endpoint {
	const (
		volumes = `lastHourlyVolume?:num lastDailyVolume:num weeklyVolume:num monthlyVolume:num`
		txs     = `{deposits:num withdrawals:num}`
		usage   = volumes + ` prevDayTxs?:` + txs + ` weeklyTxs?:` + txs + ` monthlyTxs?:` + txs
		tokens  = `<{symbol?:str usdValue:num amount?:str decimals?:num}>`
		users   = `<{usdValue:num txs:num}>`
	)
	bridge := id("id", "Bridge id, from getBridges.")
	return []endpoint{{
		name: "bridge.getBridges", host: bridgesSection, path: "/bridges", life: listLife,
		args:    []arg{flag("includeChains", "Add the last day's volume on each chain.")},
		doc:     "Every cross-chain bridge with its id and recent volume in USD.",
		returns: `{bridges:[{id:int name:str displayName:str chains:[str] last24hVolume?:num ` + volumes + `}]}`,
	}, {
		name: "bridge.getBridge", host: bridgesSection, path: "/bridge/{id}", life: listLife,
		args:    []arg{bridge.need()},
		doc:     "One bridge's volume in USD and its transaction counts, in all and by chain.",
		returns: `{id:int displayName:str ` + usage + ` chainBreakdown:<{` + volumes + `}>}`,
	}, {
		name: "bridge.getBridgeVolume", host: bridgesSection, path: "/bridgevolume/{chain}", life: slowLife,
		args:    []arg{str("chain", `Such as "Ethereum", or "all".`).need().from(chainNames), bridge},
		doc:     "Daily history of bridge deposits and withdrawals on a chain, for one bridge or all. Dates are Unix seconds as text.",
		returns: `[{date:str depositUSD:num withdrawUSD:num depositTxs:num withdrawTxs:num}]`,
	}, {
		name: "bridge.getBridgeDayStats", host: bridgesSection, path: "/bridgedaystats/{timestamp}/{chain}", life: listLife,
		args: []arg{moment("timestamp", "The day.").need(), chainArg().need(), bridge},
		doc:  "One day's bridged volume on a chain, by token and by address.",
		returns: `{date:num totalTokensDeposited:` + tokens + ` totalTokensWithdrawn:` + tokens + `
			totalAddressDeposited:` + users + ` totalAddressWithdrawn:` + users + `}`,
	}, {
		name: "bridge.getBridgeTransactions", host: bridgesSection, path: "/transactions/{id}", life: listLife,
		args: []arg{
			bridge.need(), moment("starttimestamp", ""), moment("endtimestamp", ""),
			str("sourcechain", `Such as "Polygon".`), str("address", `Sender or receiver, as "chainSlug:address".`),
			integer("limit", "At most 6000."),
		},
		doc: "One bridge's transfers between two dates. DefiLlama documents two results: the list, or the bridge's summary.",
		returns: `[{tx_hash:str ts:str tx_block:num|null tx_from:str tx_to:str token:str amount:str chain:str sourceChain?:str|null usd_value:num|str|null}]
			|{id:int displayName:str ` + volumes + `}`,
	}}
}
