// Fees against revenue: what share of its fees does each protocol keep
const [fees, revenue] = await Promise.all(
  ["dailyFees", "dailyRevenue"].map(dataType => defillama.fees.getFeesOverview({dataType})));
if (fees.ok === false) return fees;
if (revenue.ok === false) return revenue;
const kept = new Map(revenue.protocols.map(p => [p.slug, p.total24h]));
return fees.protocols
  .filter(p => p.total24h > 0)
  .sort((a, b) => b.total24h - a.total24h)
  .slice(0, 10)
  .map(p => {
    const revenue24h = kept.get(p.slug) ?? null;
    return {slug: p.slug, fees24h: p.total24h, revenue24h, share: revenue24h && revenue24h / p.total24h};
  });
