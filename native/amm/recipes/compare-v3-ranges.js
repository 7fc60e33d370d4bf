// Compare narrow and wide Uniswap V3 ranges: loss at a price move against capital efficiency
const pool = {tokens: ["ETH", "USDC"], price: 3000, liquidity: 1e6};
const tick = price => Math.round(Math.log(price) / Math.log(1.0001));
const args = {pool, position_size_lp: 1, price_change_pct: -0.2};
const full = await amm.SimulatePriceMove(args);
return Promise.all([0.05, 0.25, 0.5].map(async width => {
  const r = await amm.SimulatePriceMove({...args, lwr_tick: tick(pool.price * (1 - width)), upr_tick: tick(pool.price * (1 + width))});
  return {width, loss: r.il_at_new_price, efficiency: full.current_value / r.current_value};
}));
