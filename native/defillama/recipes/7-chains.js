// Top chains by TVL, with market share
const chains = await defillama.protocol.getChains();
if (chains.ok === false) return chains;
const total = chains.reduce((sum, c) => sum + c.tvl, 0);
return chains
  .sort((a, b) => b.tvl - a.tvl)
  .slice(0, 10)
  .map(({name, tvl}) => ({name, tvl, share: tvl / total}));
