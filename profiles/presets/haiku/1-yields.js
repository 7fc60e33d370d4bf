// Best Haiku lending yields on several networks
const replies = await Promise.all([1, 42161, 8453].map(network =>
  haiku.discover_yields({network, category: "lending", minTvl: 1e7, limit: 5})));
return replies
  .flatMap(r => r.yields ?? [])
  .sort((a, b) => b.apy - a.apy)
  .slice(0, 5)
  .map(({iid, symbol, protocol, apy, tvl}) => ({iid, symbol, protocol, apy, tvl}));
