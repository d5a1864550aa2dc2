import { FAULT_KINDS, type FaultKind, type Plan, type Tail } from "../generated/protocol.ts";
import { FAULT } from "./faults.ts";
import { Random } from "./random.ts";

/** Makes every choice of one run as its plan says, and records what there was to choose from. */
export class Chooser {
  readonly turns: number[] = [];
  readonly offers: number[] = [];
  /** The turn in progress, from 0. */
  turn = -1;
  faultsLeft: number;
  readonly #switches: Map<number | null, number> | undefined;
  readonly #faults: Map<number, FaultKind> | undefined;
  readonly #picks: Map<number, number> | undefined;
  readonly #tail: (Tail & { readonly random: Random }) | undefined;
  #previous: number | null = null;

  constructor(plan: Plan, maxFaults: number) {
    this.faultsLeft = maxFaults;
    if (plan.switches.length > 0) this.#switches = new Map(plan.switches);
    if (plan.faults.length > 0) this.#faults = new Map(plan.faults);
    if (plan.picks.length > 0) this.#picks = new Map(plan.picks);
    if (plan.tail) this.#tail = { ...plan.tail, random: new Random(String(plan.tail.seed)) };
  }

  /** Begins a turn, and returns a position in `actions`. With `mustYield`, only a forced choice outranks the plain one. */
  take(actions: readonly number[], mustYield: boolean): number {
    this.turn++;
    let taken = 0;
    if (actions.length > 1) {
      const forced = actions.indexOf(this.#switches?.get(this.#previous) ?? -1);
      taken = forced >= 0 ? forced : mustYield ? 0 : this.#unforced(actions);
    }
    this.turns.push(actions.length, taken);
    for (const action of actions) this.turns.push(action);
    this.#previous = actions[taken]!;
    return taken;
  }

  fault(address: number, mask: number): FaultKind | undefined {
    const forced = this.#faults?.get(address);
    const kind = forced && mask & FAULT[forced] ? forced : this.#drawFault(mask);
    this.offers.push(this.turn, address, mask, kind ? 1 + FAULT_KINDS.indexOf(kind) : 0);
    if (kind) this.faultsLeft--;
    return kind;
  }

  pick(address: number, count: number): number {
    const forced = this.#picks?.get(address);
    const tail = this.#activeTail();
    let value = 0;
    if (forced !== undefined && forced < count) value = forced;
    else if (tail && tail.random.fraction() < tail.switchRate) value = tail.random.below(count);
    this.offers.push(this.turn, address, -count, value);
    return value;
  }

  #activeTail(): (Tail & { readonly random: Random }) | undefined {
    return this.#tail && this.turn >= this.#tail.fromTurn ? this.#tail : undefined;
  }

  #unforced(actions: readonly number[]): number {
    const tail = this.#activeTail();
    if (!tail) return 0;
    const allowed = tail.postponed.length > 0 ? actions.filter((action) => !tail.postponed.includes(action)) : actions;
    if (allowed.length === 0) return 0;
    return actions.indexOf(allowed[tail.random.fraction() < tail.switchRate ? tail.random.below(allowed.length) : 0]!);
  }

  #drawFault(mask: number): FaultKind | undefined {
    const tail = this.#activeTail();
    if (!tail || !(mask & tail.faultMask) || tail.random.fraction() >= tail.faultRate) return undefined;
    const kinds = FAULT_KINDS.filter((kind) => mask & tail.faultMask & FAULT[kind]);
    return kinds[tail.random.below(kinds.length)];
  }
}
