// A wallet's holdings priced by DefiLlama, with the best Haiku yield for each
// needs: defillama, haiku
const [tokens, chains] = await Promise.all([
  debank.user.getUserTokensAcrossChains({id: "0x1111111111111111111111111111111111111111", is_all: false}),
  debank.chain.getSupportedChainList(),
]);
if (tokens.ok === false) return tokens;
if (chains.ok === false) return chains;
const top = tokens.sort((a, b) => b.amount * b.price - a.amount * a.price).slice(0, 5);
const sources = new Map(await Promise.all(chains.filter(c => top.some(t => t.chain === c.id)).map(async c => {
  const [llama, offers] = await Promise.all([
    defillama.resolveChain(c.name),
    haiku.discover_yields({network: c.community_id, minTvl: 1e6, sortBy: "apy", limit: 100}),
  ]);
  return [c.id, {slug: llama?.slug, wrapped: c.wrapped_token_id, yields: offers.yields ?? []}];
})));
return Promise.all(top.map(async t => {
  const {slug, wrapped, yields = []} = sources.get(t.chain) ?? {};
  const address = (t.id.startsWith("0x") ? t.id : wrapped ?? "").toLowerCase(); // a native coin has no address
  const coin = `${slug}:${address}`;
  const price = slug && address ? (await defillama.price.getCurrentPrices({coins: coin})).coins?.[coin]?.price : null;
  const best = yields.find(y => y.underlying_iid?.toLowerCase().endsWith(`:${address}`));
  return {
    symbol: t.symbol, chain: t.chain,
    debankUsd: Math.round(t.amount * t.price),
    llamaUsd: price ? Math.round(t.amount * price) : null,
    yield: best ? {iid: best.iid, protocol: best.protocol, apy: best.apy} : null,
  };
}));
