return class TextEncoder {
  get encoding() {
    return "utf-8";
  }
  encode(text = "") {
    return new Uint8Array(host.encodeUTF8(`${text}`));
  }
  encodeInto(text, target) {
    const bytes = this.encode(text);
    let written = Math.min(bytes.length, target.length);
    while (written < bytes.length && (bytes[written] & 0xc0) === 0x80) written--;
    const whole = bytes.subarray(0, written);
    target.set(whole);
    return { read: host.decodeUTF8(whole)[0].length, written };
  }
};
