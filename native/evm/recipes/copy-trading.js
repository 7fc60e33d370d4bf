// Copy-trading: repeat another wallet's new swaps at a hundredth of their size
// needs: wallet, state
const leader = "0x1111111111111111111111111111111111111111"; // the wallet to follow
const name = `copied-${leader}`, done = await state.read({name}) ?? [];
const {swaps} = await wallet.swapHistory({address: leader, blocks: 300});
const id = s => s.txHash + s.pool, copied = [];
for (const s of swaps.filter(s => !done.includes(id(s))).slice(0, 5)) {
  const [a, b] = s.pair.split("/");
  const [tokenIn, tokenOut, sold] = BigInt(s.amount0) > 0n ? [a, b, s.amount0] : [b, a, s.amount1];
  const amountIn = BigInt(sold) / 100n;
  if (amountIn === 0n || amountIn > BigInt((await wallet.balances()).tokens[tokenIn])) continue;
  done.push(id(s));
  await state.write({name, data: done.slice(-500)}); // kept only if the swap lands
  copied.push(await uniswap.swap({tokenIn, tokenOut, amountIn: String(amountIn)}));
}
return copied;
