// Buy a basket: split 300 USDC over several tokens by weight, with one approval of the plan
const total = 300_000000n, bought = {};
for (const [tokenOut, percent] of [["WETH", 50n], ["WBTC", 30n], ["DAI", 20n]]) {
  const swap = await uniswap.swap({tokenIn: "USDC", tokenOut, amountIn: String(total * percent / 100n)});
  bought[tokenOut] = swap.amountOut;
}
return bought;
