import type { Access, Mode } from "../generated/protocol.ts";

/** What each turn of a run touched, and the table of accesses that Rust mirrors. */
export class Footprints {
  readonly table: Access[] = [];
  readonly #indices = new Map<string, number>();
  #turns: (number[] | undefined)[] = [];

  add(turn: number, resource: string, key: string | undefined, mode: Mode): void {
    if (turn < 0) return;
    const name = JSON.stringify([resource, key, mode]);
    let index = this.#indices.get(name);
    if (index === undefined)
      this.#indices.set(name, (index = this.table.push({ resource, key: key?.toWellFormed(), mode }) - 1));
    const accesses = (this.#turns[turn] ??= []);
    if (!accesses.includes(index)) accesses.push(index);
  }

  /** Ends a run, and gives its footprints in the protocol's flat form. */
  drain(turnCount: number): number[] {
    const flat: number[] = [];
    for (let turn = 0; turn < turnCount; turn++)
      flat.push(this.#turns[turn]?.length ?? 0, ...(this.#turns[turn] ?? []));
    this.#turns = [];
    return flat;
  }
}
