// Reads a batch of inputs; `runtime/ladder/src/node/batch.rs` writes it and describes the layout.
// Each callback gets a fresh copy, and building one from typed arrays is several times quicker than from JSON.

const TAG_BITS = 4;
const CONSTANTS = [undefined, null, false, true];

export class Inputs {
  readonly #numbers: Float64Array;
  readonly #cells: Int32Array;
  readonly #text: string;
  readonly #keys: string[];
  #at = 0;

  constructor(numbers: Float64Array, cells: Int32Array, text: string, keys: string[]) {
    this.#numbers = numbers;
    this.#cells = cells;
    this.#text = text;
    this.#keys = keys;
  }

  /** The start of the input after the one last read. */
  get next(): number {
    return this.#at;
  }

  /** A fresh copy of the argument list that begins at `start`. */
  read(start: number): unknown[] {
    this.#at = start;
    return this.#value() as unknown[];
  }

  #value(): unknown {
    const cell = this.#cells[this.#at++] as number;
    const payload = cell >> TAG_BITS;
    switch (cell & ((1 << TAG_BITS) - 1)) {
      case 0:
        return CONSTANTS[payload];
      case 1:
        return payload;
      case 2:
        return this.#numbers[payload];
      case 3: {
        const start = this.#cells[this.#at++] as number;
        return this.#text.slice(start, start + payload);
      }
      case 4: {
        const elements: unknown[] = [];
        for (let index = 0; index < payload; index++) elements[index] = this.#value();
        return elements;
      }
      case 5: {
        const object: Record<string, unknown> = {};
        for (let index = 0; index < payload; index++) {
          object[this.#keys[this.#cells[this.#at++] as number] as string] = this.#value();
        }
        return object;
      }
      case 6:
        return Object.fromEntries(this.#value() as [string, unknown][]);
      case 7:
        return BigInt(this.#value() as string);
      case 8:
        return new Set(this.#value() as unknown[]);
      case 9:
        return new Map(this.#value() as [unknown, unknown][]);
      default:
        return new Date(this.#value() as number);
    }
  }
}
