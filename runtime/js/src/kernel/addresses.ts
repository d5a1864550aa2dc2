// Stable names for the points of a run, and the table of them that Rust mirrors.

import type { Address } from "../generated/protocol.ts";

const MAX_DETAIL_CHARS = 400;

/** What an effect, or any other choice, is about. */
export interface Subject {
  readonly target: string;
  readonly op: string;
  /** Tells one use of `op` from another: SQL, a URL's path, a key, a step's name. */
  readonly detail?: string;
}

/** An address without its phase. */
export class Point {
  readonly #table: Address[];
  readonly #address: Omit<Address, "phase">;
  readonly indices = new Map<string, number>();

  constructor(table: Address[], address: Omit<Address, "phase">) {
    this.#table = table;
    this.#address = address;
  }

  /** The index of one of its phases in the table. */
  index(phase: string): number {
    let index = this.indices.get(phase);
    if (index === undefined) this.indices.set(phase, (index = this.#table.push({ ...this.#address, phase }) - 1));
    return index;
  }
}

interface Site {
  readonly points: Point[];
  /** For each lane, how many of the points are used, and the run that this counts for. */
  readonly uses: { run: number; count: number }[];
}

type Level<T> = Map<string, T>;

function below<T>(level: Level<Level<T>>, key: string): Level<T> {
  let next = level.get(key);
  if (!next) level.set(key, (next = new Map()));
  return next;
}

export class Addresses {
  readonly table: Address[] = [];
  /** By invocation, target, op and detail. Nested maps spare each effect from building a key. */
  readonly #sites: Level<Level<Level<Level<Site>>>> = new Map();
  /** The number of each lane's run. */
  readonly #runs: number[] = [];

  beginRun(lane: number): void {
    this.#runs[lane] = (this.#runs[lane] ?? 0) + 1;
  }

  /** The invocation's next point for this subject, in the lane's run. */
  next(lane: number, invocation: string, { target, op, detail = "" }: Subject): Point {
    const short = detail.length > MAX_DETAIL_CHARS ? detail.slice(0, MAX_DETAIL_CHARS) : detail;
    const site = this.#site(invocation, target, op, short.toWellFormed());
    const use = (site.uses[lane] ??= { run: 0, count: 0 });
    if (use.run !== this.#runs[lane]) {
      use.run = this.#runs[lane]!;
      use.count = 0;
    }
    const ordinal = use.count++;
    return (site.points[ordinal] ??= new Point(this.table, {
      invocation,
      target,
      op,
      detail: short.toWellFormed(),
      ordinal,
    }));
  }

  /** Appends an address that Rust knows from elsewhere. */
  learn(address: Address): void {
    const { points } = this.#site(address.invocation, address.target, address.op, address.detail);
    (points[address.ordinal] ??= new Point(this.table, address)).indices.set(
      address.phase,
      this.table.push(address) - 1,
    );
  }

  #site(invocation: string, target: string, op: string, detail: string): Site {
    const sites = below(below(below(this.#sites, invocation), target), op);
    let site = sites.get(detail);
    if (!site) sites.set(detail, (site = { points: [], uses: [] }));
    return site;
  }
}
