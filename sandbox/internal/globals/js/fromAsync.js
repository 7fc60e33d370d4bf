return async function fromAsync(items, map, thisArg) {
  if (map !== undefined && typeof map !== "function") throw new TypeError("Array.fromAsync: map must be a function");
  // Where the engine has no Symbol.asyncIterator, lowered async generators use this one.
  const iterateAsync = items[Symbol.asyncIterator ?? Symbol.for("Symbol.asyncIterator")];
  const result = [];
  const add = async (value) => result.push(map ? await map.call(thisArg, value, result.length) : value);
  if (!iterateAsync) {
    for (const item of items[Symbol.iterator] ? items : Array.from(items)) await add(await item);
    return result;
  }
  const iterator = iterateAsync.call(items);
  for (let step = await iterator.next(); !step.done; step = await iterator.next()) {
    try {
      await add(step.value);
    } catch (error) {
      try {
        await iterator.return?.();
      } finally {
        throw error;
      }
    }
  }
  return result;
};
