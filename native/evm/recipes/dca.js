// DCA: buy 50 USDC of WETH once a day, however often this runs
// needs: state
const day = new Date().toISOString().slice(0, 10);
if (await state.read({name: "dca-day"}) === day) return "already bought today";
await state.write({name: "dca-day", data: day}); // kept only if the swap lands
const {amountOut, txHash} = await uniswap.swap({tokenIn: "USDC", tokenOut: "WETH", amountIn: "50000000"});
return {day, amountOut, txHash};
