package defillama

import "slices"

// Sections that only the paid host has.
const (
	bridgesSection  section = "bridges"
	datSection      section = "dat"
	equitiesSection section = "equities"
	etfsSection     section = "etfs"
	fdvSection      section = "fdv"
	rwaSection      section = "rwa"
	usageSection    section = "usage"
)

// The two ways in which the paid host splits a series by name.
const (
	splitSeriesShape = `[(num <num>)]`
	splitRowsShape   = `[<num>]`
	splitRowsDoc     = " Each row has timestamp and one field for each name."
)

// paidEndpoints returns the tools that need a key.
func paidEndpoints() []endpoint {
	return slices.Concat(
		paidTvlEndpoints(), treasuryEndpoints(), oracleEndpoints(), forkEndpoints(),
		derivativesEndpoints(), metricEndpoints(), protocolMetricEndpoints(),
		tokenEndpoints(), eventEndpoints(), paidYieldEndpoints(), bridgeEndpoints(),
		etfEndpoints(), institutionEndpoints(), equityEndpoints(), rwaEndpoints(), accountEndpoints(),
	)
}

func accountEndpoints() []endpoint {
	return []endpoint{{
		// The key itself is the last part of this path.
		name: "account.getUsage", host: usageSection, path: "/APIKEY",
		doc:     "How many API credits the key has left this month.",
		returns: `any`,
	}}
}
