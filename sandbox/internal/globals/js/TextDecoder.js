function bytesOf(input) {
  if (input instanceof ArrayBuffer) return new Uint8Array(input);
  if (ArrayBuffer.isView(input)) return new Uint8Array(input.buffer, input.byteOffset, input.byteLength);
  throw new TypeError("decode takes a Uint8Array or an ArrayBuffer: make one with Uint8Array.from, fromHex or fromBase64");
}

return class TextDecoder {
  #fatal;
  #ignoreBOM;
  #pending = []; // the start of a character that a stream has not finished
  #started = false;

  constructor(label = "utf-8", options) {
    if (!["utf-8", "utf8"].includes(`${label}`.trim().toLowerCase())) {
      throw new RangeError(`TextDecoder reads only utf-8, not ${label}`);
    }
    this.#fatal = Boolean(options?.fatal);
    this.#ignoreBOM = Boolean(options?.ignoreBOM);
  }
  get encoding() {
    return "utf-8";
  }
  get fatal() {
    return this.#fatal;
  }
  get ignoreBOM() {
    return this.#ignoreBOM;
  }
  decode(input = new Uint8Array(0), options) {
    const chunk = bytesOf(input);
    const stream = Boolean(options?.stream);
    const bytes = new Uint8Array(this.#pending.length + chunk.length);
    bytes.set(this.#pending);
    bytes.set(chunk, this.#pending.length);
    this.#pending = [];
    const [text, used] = host.decodeUTF8(bytes, this.#fatal, stream);
    const dropBOM = !this.#started && !this.#ignoreBOM && text[0] === "\ufeff";
    this.#pending = bytes.slice(used);
    this.#started = stream && (this.#started || text !== "");
    return dropBOM ? text.slice(1) : text;
  }
};
