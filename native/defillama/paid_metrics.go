package defillama

const periodTotalsShape = `total24h?:num|null total7d?:num|null total30d?:num|null total1y?:num|null
	change_1d?:num|null change_7d?:num|null change_1m?:num|null`

// metricArg lists the metrics that every metric endpoint takes.
func metricArg() arg {
	return choice("metric", "", "fees", "liquidations", "dexs", "derivatives", "options",
		"aggregators", "bridge-aggregators", "open-interest", "normalized-volume").need()
}

func dataTypeArg() arg {
	return str("dataType", "In place of the metric's main series. fees: dailyRevenue, dailyHoldersRevenue, dailyProtocolRevenue, dailySupplySideRevenue; "+
		"dexs, derivatives: dailyNotionalVolume; options: dailyPremiumVolume; liquidations: dailyCollateralLiquidated; "+
		"open-interest: longOpenInterestAtEnd, shortOpenInterestAtEnd; normalized-volume: dailyActiveLiquidity; active-users: dailyTransactionCount, dailyGasUsed.")
}

func derivativesEndpoints() []endpoint {
	return []endpoint{{
		name: "derivatives.getDerivativesOverview", host: apiHost, path: "/overview/derivatives", life: listLife,
		args:    withCharts(),
		doc:     "Perps volume: trading volume in USD of every perpetual futures exchange.",
		returns: overviewShape,
	}, {
		name: "derivatives.getDerivativesSummary", host: apiHost, path: "/summary/derivatives/{protocol}", life: listLife,
		args:    withCharts(protocolArg()),
		doc:     "Perps volume in USD of one perpetual futures exchange, with its daily history on request.",
		returns: summaryShape,
	}, {
		name: "derivatives.getFundingRates", host: yieldsHost, path: "/perps", life: listLife,
		doc: "Funding rate and open interest of each perpetual market, on centralized and decentralized exchanges.",
		returns: `{status:str data:[{marketplace:str market:str baseAsset:str timestamp:str fundingRate:num|null openInterest:num|null indexPrice:num|null
			fundingRate7dAverage?:num|null fundingRate30dAverage?:num|null}]}`,
	}}
}

// metricEndpoints cover all of DeFi, or the part that a chain and a category leave.
func metricEndpoints() []endpoint {
	metric, dataType := metricArg(), dataTypeArg()
	withUsers := metricArg()
	withUsers.enum = append(withUsers.enum, "active-users")
	category := str("category", `Slug, such as "dexs" or "lending".`)
	const (
		totals = "/v2/metrics/{metric}"
		chart  = "/v2/chart/{metric}"
		both   = "/category/{category}/chain/{chain}"
	)
	either := func(prefix, suffix string) []string {
		return []string{prefix + "/category/{category}" + suffix, prefix + "/chain/{chain}" + suffix}
	}
	return []endpoint{{
		name: "metrics.getOverview", host: apiHost, path: totals, life: listLife,
		args:    []arg{withUsers, dataType},
		doc:     "Recent totals of a metric for all DeFi: liquidations, aggregator volume, active users, transactions, gas used and more.",
		returns: `{` + periodTotalsShape + ` allChains?:[str]}`,
	}, {
		name: "metrics.getChart", host: apiHost, path: chart, life: slowLife,
		args:    []arg{withUsers, dataType},
		doc:     "History of a metric for all DeFi, as [Unix seconds, value].",
		returns: seriesShape,
	}, {
		name: "metrics.getChartByChain", host: apiHost, path: chart + "/chain-breakdown", life: slowLife,
		args:    []arg{withUsers, dataType},
		doc:     "History of a metric for all DeFi, split by chain.",
		returns: splitSeriesShape,
	}, {
		name: "metrics.getSegmentOverview", host: apiHost, life: listLife,
		path: totals + both, shorter: either(totals, ""),
		args:    []arg{metric, category, chainArg(), dataType},
		doc:     "Recent totals of a metric for a category, a chain or both (give at least one).",
		returns: `{` + periodTotalsShape + ` allChains?:[str] allCategories?:[str]}`,
	}, {
		name: "metrics.getSegmentChart", host: apiHost, life: slowLife,
		path: chart + both, shorter: either(chart, ""),
		args:    []arg{metric, category, chainArg(), dataType},
		doc:     "History of a metric for a category, a chain or both (give at least one), as [Unix seconds, value].",
		returns: seriesShape,
	}, {
		name: "metrics.getCategoryChartByChain", host: apiHost, path: chart + "/category/{category}/chain-breakdown", life: slowLife,
		args:    []arg{metric, category.need(), dataType},
		doc:     "History of a metric for one category, split by chain.",
		returns: splitSeriesShape,
	}, {
		name: "metrics.getChartByProtocol", host: apiHost, life: slowLife,
		path: chart + both + "/protocol-breakdown", shorter: append(either(chart, "/protocol-breakdown"), chart+"/protocol-breakdown"),
		args:    []arg{metric, category, chainArg(), dataType},
		doc:     "History of a metric split by protocol, for all DeFi or a category or chain.",
		returns: splitSeriesShape,
	}}
}

func protocolMetricEndpoints() []endpoint {
	args := []arg{metricArg(), protocolArg(), dataTypeArg()}
	const (
		chart  = "/v2/chart/{metric}/protocol/{protocol}"
		ledger = `<<{value:num by-label?:<num>|null}>>`
	)
	return []endpoint{{
		name: "metrics.getProtocolSummary", host: apiHost, path: "/v2/metrics/{metric}/protocol/{protocol}", life: listLife,
		args:    args,
		doc:     "One protocol's recent totals of a metric, such as liquidations or aggregator volume.",
		returns: `{name:str chains?:[str] ` + periodTotalsShape + `}`,
	}, {
		name: "metrics.getProtocolChart", host: apiHost, path: chart, life: slowLife,
		args:    args,
		doc:     "One protocol's history of a metric, as [Unix seconds, value].",
		returns: seriesShape,
	}, {
		name: "metrics.getProtocolChartByChain", host: apiHost, path: chart + "/chain-breakdown", life: slowLife,
		args:    args,
		doc:     "One protocol's history of a metric, split by chain.",
		returns: splitSeriesShape,
	}, {
		name: "metrics.getProtocolChartByVersion", host: apiHost, path: chart + "/version-breakdown", life: slowLife,
		args:    args,
		doc:     "One protocol's history of a metric, split by version, such as V2 and V3.",
		returns: splitSeriesShape,
	}, {
		name: "metrics.getProtocolChartByLabel", host: apiHost, path: chart + "/label-breakdown", life: slowLife,
		args:    args,
		doc:     "One protocol's history of a metric, split by source, such as borrow interest.",
		returns: splitSeriesShape,
	}, {
		name: "metrics.getIncomeStatement", host: apiHost, path: "/v2/metrics/financial-statement/protocol/{protocol}", life: slowLife,
		args:    []arg{protocolArg()},
		doc:     "One protocol's income statement (profit and loss, earnings), keyed by period, then line.",
		returns: `{name:str methodology?:<str>|null aggregates:{monthly:` + ledger + ` quarterly:` + ledger + ` yearly:` + ledger + `}}`,
	}}
}
