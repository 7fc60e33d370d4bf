// Create a Hedera token, pay it to a new account and record that in an audit topic
// needs: hcs
const { tokenId } = await hts.createToken({ name: "Points", symbol: "PTS", decimals: 2, initialSupply: "100000" }); // 1000.00
const { accountId } = await hts.createAccount({ initialHbar: "1" });
await hts.associate({ accountId, tokenId });
const { txId } = await hts.transfer({ tokenId, to: accountId, amount: "2500" }); // 25.00
const { topicId } = await hcs.createTopic({ memo: "PTS audit" });
await hcs.submitMessage({ topicId, message: JSON.stringify({ tokenId, to: accountId, amount: "2500", txId }) });
return { tokenId, accountId, topicId, balances: await hts.balances({ accountId }) };
