// Reads a batch of inputs; `runtime/ladder/src/node/batch.rs` writes it and describes the layout.
// Each callback gets a fresh copy, and building one from typed arrays is several times quicker than from JSON.
// The batch is held in variables, not in an object, because a process ends before V8 has made fields as cheap.

const TAG_BITS = 4;
const TAG_MASK = (1 << TAG_BITS) - 1;
const CONSTANTS = [undefined, null, false, true];

let numbers: Float64Array;
let cells: Int32Array;
let text: string;
let keys: string[];

/** The cell after the input last read. */
export let position = 0;
/** The start of the last argument list that holds no object, which can therefore be used again. */
let reusableAt = -1;
let holdsObject = false;
let latest: unknown[];

export function setBatch(batch: { numbers: Float64Array; cells: Int32Array; text: string; keys: string[] }): void {
  ({ numbers, cells, text, keys } = batch);
  reusableAt = -1;
}

/** The argument list that begins at `start`, sharing no object with an earlier one. */
export function readArguments(start: number): unknown[] {
  if (start === reusableAt) return latest;
  reusableAt = -1;
  holdsObject = false;
  position = start + 1;
  const count = (cells[start] as number) >> TAG_BITS;
  // Beginning with `undefined` gives every list one layout, whatever it comes to hold.
  latest = count === 0 ? [] : [undefined];
  for (let index = 0; index < count; index++) latest[index] = readValue();
  // Last, since a time limit can interrupt the loop.
  if (!holdsObject) reusableAt = start;
  return latest;
}

function readValue(): unknown {
  const cell = cells[position++] as number;
  const payload = cell >> TAG_BITS;
  switch (cell & TAG_MASK) {
    case 0:
      return CONSTANTS[payload];
    case 1:
      return payload;
    case 2:
      return numbers[payload];
    case 3:
      return readString(payload);
    case 4:
      return readArray(payload);
    case 5:
      return readObject(payload);
    default:
      return readWrapped(cell);
  }
}

function readString(length: number): string {
  const start = cells[position++] as number;
  return text.slice(start, start + length);
}

function readArray(length: number): unknown[] {
  holdsObject = true;
  const elements: unknown[] = [];
  for (let index = 0; index < length; index++) elements[index] = readValue();
  return elements;
}

function readObject(size: number): object {
  holdsObject = true;
  const object: Record<string, unknown> = {};
  for (let index = 0; index < size; index++) object[keys[cells[position++] as number] as string] = readValue();
  return object;
}

function readWrapped(tag: number): unknown {
  holdsObject = true;
  switch (tag) {
    case 6:
      return Object.fromEntries(readValue() as [string, unknown][]);
    case 7:
      return BigInt(readValue() as string);
    case 8:
      return new Set(readValue() as unknown[]);
    case 9:
      return new Map(readValue() as [unknown, unknown][]);
    default:
      return new Date(readValue() as number);
  }
}
