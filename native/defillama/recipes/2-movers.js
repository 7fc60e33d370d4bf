// Biggest 7-day TVL movers: gainers and losers, without near-zero artefacts
const protocols = await defillama.protocol.getProtocols();
if (protocols.ok === false) return protocols;
const floor = 1e7; // now and a week ago: growth from nothing is a new listing
const rows = protocols
  .filter(p => p.tvl >= floor && p.change_7d != null && p.tvl / (1 + p.change_7d / 100) >= floor)
  .sort((a, b) => b.change_7d - a.change_7d)
  .map(({slug, tvl, change_7d}) => ({slug, tvl, change_7d}));
return {
  gainers: rows.filter(p => p.change_7d > 0).slice(0, 5),
  losers: rows.filter(p => p.change_7d < 0).slice(-5).reverse(),
};
