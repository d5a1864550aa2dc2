import type { SelectorData } from "../data.ts";
import type { FaultKind, FaultSite, Json, Path, Selector } from "../types.ts";

/** The conditions that were given a value. */
function given(conditions: { readonly [path: Path]: Json | undefined }): Selector["where"] {
  return Object.fromEntries(Object.entries(conditions).filter((pair): pair is [Path, Json] => pair[1] !== undefined));
}

function d1Statements(
  binding: string,
  access: "read" | "write",
  op?: string | { readonly table: string },
): SelectorData {
  const target = `D1:${binding}`;
  if (typeof op === "string") return { target, op, facet: access };
  return { target, split: true, facet: op ? `${access}:${op.table.toLowerCase()}` : access };
}

/** Statements that changed a row. Unless `op` is `run` or `batch`, each statement of a batch is an entry by itself. */
export function d1Write(binding: string, op?: "run" | "batch" | { readonly table: string }): Selector {
  return d1Statements(binding, "write", op);
}

/** Statements that only read. An update that matched no row is neither a read nor a write. */
export function d1Read(binding: string, op?: "first" | "all" | "raw" | { readonly table: string }): Selector {
  return d1Statements(binding, "read", op);
}

/** The path to a statement's bound parameter. The first is 0. */
export function d1Param(index: number): Path {
  return `args.params.${index}`;
}

/** Default `put`. */
export function kvOp(binding: string, op: "put" | "delete" | "get" | "list" = "put"): Selector {
  return { target: `KV:${binding}`, op };
}

/** Default `put`, which leaves out those that stored nothing. */
export function r2Op(binding: string, op: "put" | "delete" | "get" | "head" | "list" = "put"): Selector {
  return { target: `R2:${binding}`, op, where: op === "put" ? { "result.stored": true } : undefined };
}

/** Acknowledgements that counted, the implicit ones too. */
export function queueAck(queue: string): Selector {
  return { target: `Queue:${queue}`, op: "ack", where: { "result.effective": true } };
}

/** Each message that was sent, alone or in a batch. */
export function queueSend(queue: string): Selector {
  return { target: `Queue:${queue}`, op: "send" };
}

/** `path` has no query string. */
export function httpResponse(path: string, options: { readonly ok?: boolean } = {}): Selector {
  return { target: `Http:${path.split("?")[0]}`, op: "response", where: given({ "result.ok": options.ok }) };
}

export function rpcResponse(
  method: string,
  options: { readonly ok?: boolean; readonly entrypoint?: string } = {},
): Selector {
  return {
    target: `Rpc:${method}`,
    op: "response",
    where: given({ "result.ok": options.ok, "args.entrypoint": options.entrypoint }),
  };
}

/** `object` is the name that the object's id was made from. */
export function objectCall(binding: string, method?: string, object?: string): Selector {
  return { target: `DO:${binding}`, op: method, where: given({ "args.object": object }) };
}

export function objectStorage(binding: string, op?: "get" | "put" | "delete" | "list" | "sql"): Selector {
  return { target: `Storage:${binding}`, op };
}

export function serviceCall(binding: string, method?: string): Selector {
  return { target: `Service:${binding}`, op: method };
}

export function workflowStep(binding: string, step?: string): Selector {
  return { target: `Workflow:${binding}`, op: "step", where: given({ "args.step": step }) };
}

/** The messages that reached the client of a connection. */
export function webSocketReceived(connection: string): Selector {
  return { target: `WebSocket:${connection}`, op: "message" };
}

/** For `faultsAt`: one step of a Workflow. */
export function stepFaults(
  binding: string,
  step: string,
  options: { readonly attempt?: number; readonly faults?: readonly FaultKind[] } = {},
): FaultSite {
  return {
    target: `Workflow:${binding}`,
    where: given({ "args.step": step, "args.attempt": options.attempt }),
    faults: options.faults,
  };
}
