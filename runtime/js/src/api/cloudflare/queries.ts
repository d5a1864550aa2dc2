import type { Condition, Query } from "../types.ts";

export function d1Rows(binding: string, table: string, where?: readonly Condition[]): Query {
  return { target: `D1:${binding}`, table, where };
}

/** Rows of `{ key, value, json, metadata }`, where `value` is text and `json` is that text parsed, if it parses. */
export function kvRows(binding: string, where?: readonly Condition[]): Query {
  return { target: `KV:${binding}`, table: "keys", where };
}

/** Rows of `{ key, size, etag, customMetadata, httpMetadata, text }`. */
export function r2Rows(binding: string, where?: readonly Condition[]): Query {
  return { target: `R2:${binding}`, table: "objects", where };
}

/** Rows of `{ key, value }`, from the object whose id was made from the name `object`. */
export function durableObjectRows(binding: string, object: string, where?: readonly Condition[]): Query {
  return { target: `Storage:${binding}`, table: `kv/${object}`, where };
}

/** A SQL table of the object whose id was made from the name `object`. */
export function durableObjectTable(
  binding: string,
  object: string,
  table: string,
  where?: readonly Condition[],
): Query {
  return { target: `Storage:${binding}`, table: `sql/${object}/${table}`, where };
}

/** The `state` of an Agent from the `agents` SDK, as one row. */
export function agentState(binding: string, name: string): Query {
  return { target: `Storage:${binding}`, table: `agent/${name}` };
}

/** Rows of `{ id, status, params, output, error }`. */
export function workflowRows(binding: string, where?: readonly Condition[]): Query {
  return { target: `Workflow:${binding}`, table: "instances", where };
}
