// Top protocols by TVL
const protocols = await defillama.protocol.getProtocols();
if (protocols.ok === false) return protocols;
return protocols
  .filter(p => p.tvl > 0 && p.category !== "CEX")
  .sort((a, b) => b.tvl - a.tvl)
  .slice(0, 10)
  .map(({name, slug, category, tvl}) => ({name, slug, category, tvl}));
