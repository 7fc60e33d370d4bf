package defillama

func etfEndpoints() []endpoint {
	return []endpoint{{
		name: "etf.getEtfs", host: etfsSection, path: "/snapshot", life: listLife,
		doc:     "Every crypto ETF with its assets under management (AUM), flows, volume and fee.",
		returns: `[{ticker:str etf_name:str asset:str issuer:str custodian?:str timestamp:num aum:num|null flows:num|null volume:num|null pct_fee:num|null}]`,
	}, {
		name: "etf.getEtfFlows", host: etfsSection, path: "/flows", life: slowLife,
		doc:     "Daily ETF inflows and outflows in USD for each asset, such as bitcoin.",
		returns: `[{gecko_id:str day:str total_flow_usd:num}]`,
	}}
}

func institutionEndpoints() []endpoint {
	const (
		company = `institutionId:int ticker:str name:str type:str price?:num|null totalUsdValue:num totalCost?:num|null
			realized_mNAV?:num|null realistic_mNAV?:num|null max_mNAV?:num|null`
		holdings = `<{amount:num usdValue:num avgPrice?:num|null cost?:num|null}>`
	)
	return []endpoint{{
		name: "treasury.getInstitutions", host: datSection, path: "/institutions", life: slowLife,
		doc: "Every company that holds bitcoin or other crypto as a digital asset treasury (DAT), with its holdings and mNAV.",
		returns: `{totalCompanies:num lastUpdated:str institutionMetadata:<{` + company + ` holdings:` + holdings + `}>
			assetMetadata:<{name:str ticker:str companies:num totalAmount:num totalUsdValue:num circSupplyPerc?:num|null}>}`,
	}, {
		name: "treasury.getInstitution", host: datSection, path: "/institutions/{symbol}", life: slowLife,
		args: []arg{str("symbol", `Stock ticker, such as "MSTR".`).need()},
		doc:  "One digital asset treasury (DAT) company: its crypto holdings, mNAV, purchases and sales.",
		returns: `{` + company + ` assets:` + holdings + `
			transactions:[{asset:str type:str amount:str avg_price?:str|null usd_value?:str|null report_date?:str|null source_url?:str|null}]}`,
	}}
}

func equityEndpoints() []endpoint {
	ticker := str("ticker", `Such as "COIN".`).need()
	country := str("country", `Two letters, such as "US".`).need()
	timeframe := choice("timeframe", "", "1W", "1M", "6M", "1Y", "5Y", "MAX")
	const (
		periods   = `{periodEnding:[str] values:[[num|null]]}`
		statement = `{labels:[str] quarterly:` + periods + ` annual:` + periods + `}`
	)
	return []endpoint{{
		name: "equity.getCompanies", host: equitiesSection, path: "/v1/companies-list", life: slowLife,
		doc:     "Every tracked public company, with its stock ticker and country.",
		returns: `[{ticker:str companyName:str country:str countryName:str}]`,
	}, {
		name: "equity.getCompanySummary", host: equitiesSection, path: "/v1/summary", life: priceLife,
		args: []arg{ticker, country},
		doc:  "One company's current share price, market cap, valuation ratios and trailing twelve-month results.",
		returns: `{currentPrice:num volume:num marketCap:num enterpriseValue?:num|null fiftyTwoWeekHigh:num fiftyTwoWeekLow:num
			priceChangePercentage1d?:num priceChangePercentage7d?:num trailingPE?:num|null priceToBook?:num|null dividendYield?:num|null
			revenueTTM?:num|null earningsTTM?:num|null ebitdaTTM?:num|null totalAssets?:num|null totalDebt?:num|null updatedAt:str}`,
	}, {
		name: "equity.getStatements", host: equitiesSection, path: "/v1/statements", life: slowLife,
		args:    []arg{ticker, country},
		doc:     "One company's income statement, balance sheet and cash flow, by quarter and by year.",
		returns: `{incomeStatement:` + statement + ` balanceSheet:` + statement + ` cashflow:` + statement + `}`,
	}, {
		name: "equity.getFundamentals", host: equitiesSection, path: "/v1/dimensions", life: slowLife,
		args:    []arg{ticker, country},
		doc:     "One company's revenue, earnings and other figures as [period end, value], keyed by figure.",
		returns: `<{annual:[(str num)] quarterly:[(str num)]}>`,
	}, {
		name: "equity.getSharePriceHistory", host: equitiesSection, path: "/v1/price-history", life: listLife,
		args:    []arg{ticker, country, timeframe},
		doc:     "One company's share price over time, as [date, price].",
		returns: `[(str num)]`,
	}, {
		name: "equity.getCandles", host: equitiesSection, path: "/v1/ohlcv", life: listLife,
		args:    []arg{ticker, country, timeframe},
		doc:     "One stock's OHLCV candles, as [Unix seconds, open, high, low, close, volume].",
		returns: `[(num num num num num num)]`,
	}, {
		name: "equity.getFilings", host: equitiesSection, path: "/v1/filings", life: slowLife,
		args:    []arg{ticker, country},
		doc:     "One company's regulatory filings, such as SEC 10-K reports, with links.",
		returns: `[{form:str filingDate:str reportDate:str primaryDocumentUrl:str documentDescription:str}]`,
	}}
}

func rwaEndpoints() []endpoint {
	const (
		assets = `[{id:str ticker:str assetName?:str|null issuer?:str|null category?:[str]|null assetClass?:[str]|null chain?:[str]|null
			stablecoin?:bool|null price?:num|null onChainMcap?:<num> activeMcap?:<num> defiActiveTvl?:<<num>>}]`
		values = `onChainMcap?:num|null activeMcap?:num|null defiActiveTvl?:num|null`
		groups = `<{base:{` + values + ` assetCount?:num}}>`
	)
	return []endpoint{{
		name: "rwa.getAssets", host: rwaSection, path: "/current", life: listLife,
		doc:     "Every tokenized real-world asset (RWA), such as treasury bills and gold, with its issuer and its market cap on each chain.",
		returns: assets,
	}, {
		name: "rwa.getChainAssets", host: rwaSection, path: "/chain/{chain}", life: listLife,
		args:    []arg{chainArg().need()},
		doc:     "The tokenized real-world assets on one chain.",
		returns: `{data:` + assets + `}`,
	}, {
		name: "rwa.getStats", host: rwaSection, path: "/stats", life: listLife,
		doc: "Real-world asset totals, by chain, category, platform and asset group. Stablecoins and governance tokens are counted beside base.",
		returns: `{totalOnChainMcap:num totalActiveMcap:num totalDefiActiveTvl:num assetCount:num
			byChain:` + groups + ` byCategory:` + groups + ` byPlatform:` + groups + ` byAssetGroup:` + groups + `}`,
	}, {
		name: "rwa.getNames", host: rwaSection, path: "/list", life: slowLife,
		doc:     "The ids, platforms, chains, categories and groups by which real-world assets are filed.",
		returns: `{canonicalMarketIds:[str] platforms:[str] chains:[str] categories:[str] assetGroups:[str] idMap:<str>}`,
	}, {
		name: "rwa.getChainChart", host: rwaSection, path: "/chart/chain/{chain}", life: slowLife,
		args:    []arg{chainArg().need()},
		doc:     "Market cap of the real-world assets on one chain over time, and their value in DeFi.",
		returns: `[{timestamp:num ` + values + `}]`,
	}, {
		name: "rwa.getChartByChain", host: rwaSection, path: "/chart/chain-breakdown", life: slowLife,
		args: []arg{
			choice("key", "The first by default.", "onChainMcap", "activeMcap", "defiActiveTvl"),
			flag("includeStablecoin", ""), flag("includeGovernance", ""),
		},
		doc:     "Market cap of real-world assets over time, split by chain." + splitRowsDoc,
		returns: splitRowsShape,
	}}
}
