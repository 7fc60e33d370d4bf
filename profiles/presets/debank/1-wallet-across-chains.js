// A wallet across chains: net worth and the largest tokens on each
const id = "0x1111111111111111111111111111111111111111";
const total = await debank.user.getUserTotalBalance({id});
if (total.ok === false) return total;
const chains = total.chain_list.filter(c => c.usd_value >= 1).sort((a, b) => b.usd_value - a.usd_value).slice(0, 8);
return {
  usd: Math.round(total.total_usd_value),
  chains: await Promise.all(chains.map(async c => {
    const tokens = await debank.user.getUserTokenList({id, chain_id: c.id, is_all: false});
    const top = tokens.ok === false ? null : tokens
      .map(t => ({symbol: t.symbol, usd: Math.round(t.amount * t.price)}))
      .sort((a, b) => b.usd - a.usd)
      .slice(0, 3);
    return {chain: c.name, usd: Math.round(c.usd_value), top};
  })),
};
