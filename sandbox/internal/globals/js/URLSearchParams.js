const text = (value) => `${value}`.toWellFormed();

function parse(query) {
  return (query[0] === "?" ? query.slice(1) : query)
    .split("&")
    .filter((part) => part !== "")
    .map((part) => {
      const at = part.includes("=") ? part.indexOf("=") : part.length;
      return [host.decodeForm(part.slice(0, at)), host.decodeForm(part.slice(at + 1))];
    });
}

function matcher(name, value) {
  name = text(name);
  return (pair) => pair[0] === name && (value === undefined || pair[1] === text(value));
}

return class URLSearchParams {
  #pairs = [];

  constructor(init) {
    if (typeof init !== "object" || init === null) {
      this.#pairs = parse(text(init ?? ""));
      return;
    }
    for (const item of init[Symbol.iterator] ? init : Object.entries(init)) {
      const pair = typeof item === "object" && item?.[Symbol.iterator] ? [...item] : [];
      if (pair.length !== 2) throw new TypeError("URLSearchParams: each item must be a [name, value] pair");
      this.#pairs.push(pair.map(text));
    }
  }
  get size() {
    return this.#pairs.length;
  }
  append(name, value) {
    this.#pairs.push([text(name), text(value)]);
  }
  delete(name, value) {
    const matches = matcher(name, value);
    this.#pairs = this.#pairs.filter((pair) => !matches(pair));
  }
  get(name) {
    return this.#pairs.find(matcher(name))?.[1] ?? null;
  }
  getAll(name) {
    return this.#pairs.filter(matcher(name)).map((pair) => pair[1]);
  }
  has(name, value) {
    return this.#pairs.some(matcher(name, value));
  }
  set(name, value) {
    const first = this.#pairs.findIndex(matcher(name));
    this.delete(name);
    this.#pairs.splice(first < 0 ? this.#pairs.length : first, 0, [text(name), text(value)]);
  }
  sort() {
    this.#pairs.sort(([a], [b]) => (a < b ? -1 : a > b ? 1 : 0));
  }
  forEach(callback, thisArg) {
    for (const [name, value] of this) callback.call(thisArg, value, name, this);
  }
  *entries() {
    for (let i = 0; i < this.#pairs.length; i++) yield [...this.#pairs[i]];
  }
  *keys() {
    for (const [name] of this) yield name;
  }
  *values() {
    for (const [, value] of this) yield value;
  }
  [Symbol.iterator]() {
    return this.entries();
  }
  toString() {
    return this.#pairs.map(([name, value]) => host.encodeForm(name) + "=" + host.encodeForm(value)).join("&");
  }
  get [Symbol.toStringTag]() {
    return "URLSearchParams";
  }
};
