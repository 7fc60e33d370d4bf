// What a Curve stablecoin LP loses in a depeg, at low and high amplification
return Promise.all([10, 200, 2000].map(async A => {
  const pool = {tokens: ["USDC", "DAI"], reserves: [5e6, 5e6], A};
  const r = await amm.AssessDepegRisk({pool, lp_init_amt: 10000, depeg_token_name: "USDC", depeg_levels: [0.02, 0.1]});
  return {A, unit: r.unit, at: r.scenarios.map(s => ({price: s.peg_price, value: s.lp_value_at_depeg, loss: s.il_pct}))};
}));
