// Best stablecoin yields: screen pools by APY, size and risk
const pools = await defillama.yield.getLatestPools();
if (pools.ok === false) return pools;
return pools.data
  .filter(p => p.stablecoin && p.ilRisk === "no" && !p.outlier && p.tvlUsd >= 1e7 && p.apy > 0)
  .sort((a, b) => b.apy - a.apy)
  .slice(0, 10)
  .map(({pool, project, chain, symbol, apy, apyBase, tvlUsd}) => ({pool, project, chain, symbol, apy, apyBase, tvlUsd}));
