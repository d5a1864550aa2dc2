/** A small, fast generator (SFC32). Not for cryptography, even where it stands in for `crypto`. */
export class Random {
  #a = 0x243f6a88 | 0;
  #b = 0x85a308d3 | 0;
  #c = 0x13198a2e | 0;
  #counter = 1;

  constructor(seed: string) {
    for (let index = 0; index < seed.length; index++) {
      this.#a ^= Math.imul(seed.charCodeAt(index) + 1, 0x9e3779b1);
      this.word();
    }
    for (let round = 0; round < 12; round++) this.word();
  }

  word(): number {
    const sum = (this.#a + this.#b + this.#counter++) | 0;
    this.#a = this.#b ^ (this.#b >>> 9);
    this.#b = (this.#c + (this.#c << 3)) | 0;
    this.#c = (((this.#c << 21) | (this.#c >>> 11)) + sum) | 0;
    return sum >>> 0;
  }

  /** From 0, up to but not including 1. */
  fraction(): number {
    return ((this.word() >>> 5) * 2 ** 26 + (this.word() >>> 6)) / 2 ** 53;
  }

  below(limit: number): number {
    return Math.floor(this.fraction() * limit);
  }

  fill(bytes: Uint8Array): void {
    for (let index = 0; index < bytes.length; index++) bytes[index] = this.word();
  }

  hex(digits: number): string {
    let text = "";
    while (text.length < digits) text += this.word().toString(16).padStart(8, "0");
    return text.slice(0, digits);
  }

  uuid(): string {
    const hex = this.hex(32);
    return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-4${hex.slice(13, 16)}-${"89ab"[this.word() & 3]}${hex.slice(17, 20)}-${hex.slice(20)}`;
  }
}
