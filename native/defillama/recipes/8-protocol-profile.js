// One protocol's profile: TVL, chains, fees
const protocol = await defillama.resolveProtocol("Aave V3");
if (typeof protocol !== "string") return protocol; // null or a failure
const [p, fees] = await Promise.all([
  defillama.protocol.getProtocol({protocol}),
  defillama.fees.getFeesSummary({protocol}),
]);
if (p.ok === false) return p;
return {
  name: p.name,
  category: p.category,
  tvl: p.tvl.at(-1)?.totalLiquidityUSD,
  tvl30DaysAgo: p.tvl.at(-31)?.totalLiquidityUSD,
  byChain: p.currentChainTvls,
  fees24h: fees.ok === false ? null : fees.total24h,
};
