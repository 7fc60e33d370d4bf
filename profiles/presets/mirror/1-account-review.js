// Review a Hedera account: balance, tokens, transactions and decoded topic messages
const id = "0.0.1234";
const [account, held, recent] = await Promise.all([
  mirror.getAccount({idOrAliasOrEvmAddress: id, transactions: false}),
  mirror.getTokensByAccountId({idOrAliasOrEvmAddress: id, limit: 10}),
  mirror.getTransactions({"account.id": id, limit: 100, order: "desc"}),
]);
if (account.ok === false) return account;
const txs = recent.transactions ?? [];
const topics = new Set(txs.filter(t => t.name === "CONSENSUSSUBMITMESSAGE" && t.entity_id).map(t => t.entity_id));
const pages = await Promise.all([...topics].slice(0, 3).map(topicId => mirror.getTopicMessages({topicId, limit: 3, order: "desc"})));
const decode = s => new TextDecoder().decode(Uint8Array.from(atob(s), c => c.charCodeAt(0)));
return {
  hbar: formatUnits(account.balance.balance, 8),
  tokens: held.tokens?.map(t => ({id: t.token_id, amount: formatUnits(t.balance, t.decimals ?? 0)})),
  transactions: txs.reduce((n, t) => ({...n, [t.name]: (n[t.name] ?? 0) + 1}), {}),
  messages: pages.flatMap(p => p.messages ?? []).map(m => ({topic: m.topic_id, n: m.sequence_number, text: decode(m.message)})),
};
