// A token's daily price history over 30 days
const coin = "coingecko:ethereum";
const chart = await defillama.price.getPriceChart({coins: coin, span: 30, period: "1d"});
if (chart.ok === false) return chart;
return (chart.coins[coin]?.prices ?? [])
  .map(p => [new Date(p.timestamp * 1000).toISOString().slice(0, 10), p.price]);
