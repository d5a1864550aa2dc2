// SQLite's official wasm build, called directly. Its own JavaScript glue is slow to load and to call, and databases
// that live in memory need almost none of it.

/** Where SQL gets the time and its randomness. */
export interface Ambient {
  nowMs(): number;
  fillRandom(bytes: Uint8Array): void;
}

/** What SQLite calls back, with pointers for text. */
export interface Listener {
  authorize(action: number, first: number, second: number): number;
  rowChanging(table: number): void;
}

type Exports = Record<
  | "malloc"
  | "free"
  | "__wasm_call_ctors"
  | "sqlite3__wasm_db_config_ip"
  | `sqlite3_${
      | "initialize"
      | "vfs_find"
      | "randomness"
      | "open_v2"
      | "close_v2"
      | "limit"
      | "set_authorizer"
      | "preupdate_hook"
      | "malloc"
      | "serialize"
      | "deserialize"
      | "prepare_v3"
      | "step"
      | "reset"
      | "finalize"
      | "stmt_readonly"
      | "stmt_status"
      | "bind_parameter_count"
      | "bind_null"
      | "bind_double"
      | "bind_text"
      | "bind_blob"
      | "column_count"
      | "column_name"
      | "column_type"
      | "column_double"
      | "column_text"
      | "column_blob"
      | "column_bytes"
      | "errmsg"
      | "extended_errcode"
      | "error_offset"
      | "total_changes"
      | "last_insert_rowid"
      | "set_last_insert_rowid"
      | "get_autocommit"}`,
  (...args: (number | bigint)[]) => number
>;

const PAGE_BYTES = 65_536;
const MAX_PAGES = 16_384;
const ENOSYS = 52;
/** Where `xRandomness` lies in a `sqlite3_vfs`. */
const VFS_RANDOMNESS_OFFSET = 56;
const I32 = 0x7f;
const I64 = 0x7e;

/**
 * A wasm table takes only wasm functions, so this module re-exports three imports, `a.0` to `a.2`, with the types of the
 * authorizer, the preupdate hook and `xRandomness`. It is compiled here because workerd compiles only at start-up.
 */
const CALLBACKS = (() => {
  const signatures = [
    [6, I32, I32, I32, I32, I32, I32, 1, I32],
    [7, I32, I32, I32, I32, I32, I64, I64, 0],
    [3, I32, I32, I32, 1, I32],
  ];
  const section = (id: number, entry: (index: number) => number[]): number[] => {
    const body = [signatures.length, ...signatures.flatMap((_, index) => entry(index))];
    return [id, body.length, ...body];
  };
  return new (WebAssembly.Module as unknown as new (bytes: Uint8Array) => WebAssembly.Module)(
    Uint8Array.of(
      0,
      0x61,
      0x73,
      0x6d,
      1,
      0,
      0,
      0,
      ...section(1, (index) => [0x60, ...signatures[index]!]),
      ...section(2, (index) => [1, 0x61, 1, 0x30 + index, 0, index]),
      ...section(7, (index) => [1, 0x30 + index, 0, index]),
    ),
  );
})();

const encoder = new TextEncoder();
const decoder = new TextDecoder("utf-8", { ignoreBOM: true, fatal: false });

/** One instance of SQLite, which any number of databases share. */
export class Engine {
  readonly c: Exports;
  readonly authorizer: number;
  readonly preupdateHook: number;
  /** Sixteen bytes for results that SQLite returns through pointers. */
  readonly out: number;
  listener: Listener | undefined;
  /** How often SQL has asked for the time or for randomness. */
  ambientReads = 0;
  bytes: Uint8Array;
  words: Int32Array;
  #scratch = 0;
  #scratchBytes = 0;

  constructor(module: WebAssembly.Module, source: Ambient) {
    const ambient: Ambient = {
      nowMs: () => (this.ambientReads++, source.nowMs()),
      fillRandom: (bytes) => (this.ambientReads++, source.fillRandom(bytes)),
    };
    const memory = new WebAssembly.Memory({ initial: 128, maximum: MAX_PAGES });
    this.bytes = new Uint8Array(memory.buffer);
    this.words = new Int32Array(memory.buffer);
    const instance = new WebAssembly.Instance(module, this.#imports(module, memory, ambient));
    this.c = instance.exports as unknown as Exports;
    this.c["__wasm_call_ctors"]();
    this.c.sqlite3_initialize();
    this.out = this.c.malloc(16);

    const callbacks = new WebAssembly.Instance(CALLBACKS, {
      a: {
        0: (_: number, action: number, first: number, second: number) =>
          this.listener?.authorize(action, first, second) ?? 0,
        1: (_: number, _db: number, _op: number, _schema: number, table: number) => this.listener?.rowChanging(table),
        2: (_: number, length: number, pointer: number) => {
          ambient.fillRandom(this.bytes.subarray(pointer, pointer + length));
          return length;
        },
      },
    }).exports;
    const table = instance.exports["__indirect_function_table"] as WebAssembly.Table;
    const first = table.grow(3);
    for (const index of [0, 1, 2]) table.set(first + index, callbacks[index]);
    this.authorizer = first;
    this.preupdateHook = first + 1;
    this.words[(this.c.sqlite3_vfs_find(0) + VFS_RANDOMNESS_OFFSET) >> 2] = first + 2;
  }

  /** A buffer that is good until the next call. */
  scratch(length: number): number {
    if (length >= this.#scratchBytes) {
      this.c.free(this.#scratch);
      this.#scratchBytes = Math.max(4096, 2 * length);
      this.#scratch = this.allocated(this.c.malloc(this.#scratchBytes));
    }
    return this.#scratch;
  }

  allocated(pointer: number): number {
    if (pointer === 0) throw new RangeError("SQLite is out of memory");
    return pointer;
  }

  /** Writes UTF-8 and a closing zero, for which it needs 3 bytes a character and one more. Returns the length. */
  writeText(text: string, pointer: number): number {
    const { bytes } = this;
    let length = 0;
    while (length < text.length && text.charCodeAt(length) < 0x80) bytes[pointer + length] = text.charCodeAt(length++);
    if (length < text.length)
      length = encoder.encodeInto(text, bytes.subarray(pointer, pointer + 3 * text.length)).written;
    bytes[pointer + length] = 0;
    return length;
  }

  readText(pointer: number, length: number = this.bytes.indexOf(0, pointer) - pointer): string {
    if (pointer === 0) return "";
    const bytes = this.bytes.subarray(pointer, pointer + length);
    // Short ASCII, the usual case, costs less than a call into the runtime's decoder.
    let ascii = length <= 64;
    for (let index = 0; ascii && index < length; index++) ascii = bytes[index]! < 0x80;
    return ascii ? String.fromCharCode.apply(null, bytes as unknown as number[]) : decoder.decode(bytes);
  }

  #imports(module: WebAssembly.Module, memory: WebAssembly.Memory, ambient: Ambient): WebAssembly.Imports {
    const provided: Record<string, WebAssembly.ImportValue> = {
      memory,
      emscripten_date_now: () => ambient.nowMs(),
      emscripten_get_now: () => 0,
      emscripten_get_heap_max: () => MAX_PAGES * PAGE_BYTES,
      emscripten_resize_heap: (wanted: number) => {
        const pages = Math.ceil((wanted >>> 0) / PAGE_BYTES);
        if (pages > MAX_PAGES) return 0;
        memory.grow(Math.min(MAX_PAGES, Math.ceil(pages * 1.25)) - memory.buffer.byteLength / PAGE_BYTES);
        this.bytes = new Uint8Array(memory.buffer);
        this.words = new Int32Array(memory.buffer);
        return 1;
      },
      clock_time_get: (_clock: number, _precision: bigint, pointer: number) => {
        new DataView(memory.buffer).setBigInt64(pointer, BigInt(Math.floor(ambient.nowMs())) * 1_000_000n, true);
        return 0;
      },
      environ_sizes_get: (count: number, size: number) => (this.words[count >> 2] = this.words[size >> 2] = 0),
      environ_get: () => 0,
      _tzset_js: () => {},
      // Local time is UTC, as on the platform.
      _localtime_js: (seconds: bigint, pointer: number) => {
        const time = new Date(Number(seconds) * 1000);
        const fields = [
          time.getUTCSeconds(),
          time.getUTCMinutes(),
          time.getUTCHours(),
          time.getUTCDate(),
          time.getUTCMonth(),
        ];
        this.words.set([...fields, time.getUTCFullYear() - 1900, time.getUTCDay(), 0, 0, 0], pointer >> 2);
        return 0;
      },
    };
    // All the rest is the file system, of which there is none.
    const imports: WebAssembly.Imports = {};
    for (const { module: group, name } of WebAssembly.Module.imports(module)) {
      (imports[group] ??= {})[name] = provided[name] ?? (() => (group === "env" ? -ENOSYS : ENOSYS));
    }
    return imports;
  }
}
