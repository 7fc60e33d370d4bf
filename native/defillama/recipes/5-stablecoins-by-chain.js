// Stablecoin market cap by chain
const chains = await defillama.stablecoin.getStablecoinChains();
if (chains.ok === false) return chains;
return chains
  .map(c => ({chain: c.name, usd: Object.values(c.totalCirculatingUSD ?? c.totalCirculating ?? {}).reduce((sum, v) => sum + v, 0)}))
  .sort((a, b) => b.usd - a.usd)
  .slice(0, 10);
