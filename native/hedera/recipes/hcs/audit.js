// Write an audit log to a Hedera topic and read it back
const { topicId } = await hcs.createTopic({ memo: "orders" });
for (const event of [{ order: 1, state: "paid" }, { order: 1, state: "shipped" }]) {
  await hcs.submitMessage({ topicId, message: JSON.stringify(event) });
}
const log = [];
for (let after = 0; after !== undefined; ) {
  const page = await hcs.messages({ topicId, after, limit: 100 });
  log.push(...page.messages);
  after = page.next;
}
return { topicId, log };
