import { FAULT_KINDS, type FaultKind } from "../generated/protocol.ts";

/** Each fault's bit in a mask: `FAULT.error | FAULT.stale`. */
export const FAULT = Object.fromEntries(FAULT_KINDS.map((kind, index) => [kind, 1 << index])) as Readonly<
  Record<FaultKind, number>
>;

export const CRASHES: number = FAULT.crash_before | FAULT.crash_after;

export const maskOf = (kinds: readonly FaultKind[]): number => kinds.reduce((mask, kind) => mask | FAULT[kind], 0);
