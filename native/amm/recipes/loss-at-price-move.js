// Impermanent loss of an LP position if the price moves up or down
const pool = {tokens: ["ETH", "USDC"], reserves: [500, 1500000], lp_supply: 100};
return Promise.all([-0.5, -0.2, 0.2, 1].map(async move => {
  const r = await amm.SimulatePriceMove({pool, position_size_lp: 1, price_change_pct: move});
  return {move, loss: r.il_at_new_price, value: r.new_value, unit: r.unit};
}));
