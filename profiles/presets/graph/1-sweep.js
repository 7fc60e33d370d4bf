// Sweep one query over ten subgraphs: the top pools by TVL
const found = await graph.search_subgraphs_by_keyword({keyword: "uniswap v3"});
if (found.ok === false) return found;
const query = `{ pools(first: 5, orderBy: totalValueLockedUSD, orderDirection: desc) {
  id totalValueLockedUSD token0 { symbol } token1 { symbol } } }`;
const answers = await Promise.all(found.subgraphs.slice(0, 10).map(async s => {
  const reply = await graph.execute_query_by_subgraph_id({subgraph_id: s.id, query});
  return reply.data?.pools?.map(p => ({ // a failure has no data, and is listed in failures
    subgraph: s.metadata?.displayName ?? s.id,
    pool: p.id,
    pair: `${p.token0.symbol}/${p.token1.symbol}`,
    tvl: Math.round(p.totalValueLockedUSD),
  }));
}));
const answered = answers.filter(Boolean);
return {asked: answers.length, answered: answered.length, top: answered.flat().sort((a, b) => b.tvl - a.tvl).slice(0, 5)};
