// A modelled binding needs no setup: it starts empty, or for D1 with its migrations applied.
// Seeded data is long settled, so it is never stale.

import type { SetupData } from "../data.ts";
import type { ScriptedResponse } from "../externals.ts";
import type { Json, Row, Setup } from "../types.ts";

export interface Tables {
  readonly [table: string]: readonly Row[];
}

export interface Script {
  readonly methods?: {
    readonly [method: string]: { readonly returns: Json } | { readonly throws: string } | ((...args: any[]) => Json);
  };
  readonly fetch?: readonly ScriptedResponse[];
}

export interface DurableObjectOptions {
  /** How many times each object's alarm may fire in one run, not counting retries. Default 3. */
  readonly alarmsPerObject?: number;
  /** By object name: its schema, as SQL text, and its rows. */
  readonly sql?: { readonly [name: string]: { readonly schema: string; readonly rows?: Tables } };
}

export interface CalleeWorker {
  readonly config: string;
  readonly entry?: string;
  readonly entrypoint?: string;
}

type Values = { readonly [key: string]: Json };

interface SetupFields {
  d1Schema: { readonly file: string };
  d1Seed: { readonly tables: Tables };
  kvNamespace: { readonly values: Values };
  r2Bucket: { readonly objects: { readonly [key: string]: string } };
  durableObject: { readonly objects: { readonly [name: string]: Values }; readonly options: DurableObjectOptions };
  workflow: { readonly className: string; readonly name?: string };
  service: { readonly script: Script };
  scriptedObject: { readonly script: Script };
  callee: { readonly worker: CalleeWorker };
}

export type SetupKind = keyof SetupFields;
export type SetupOf<Kind extends SetupKind> = SetupData & { readonly binding: string } & SetupFields[Kind];

function define<Kind extends SetupKind>(setup: Kind, binding: string, fields: SetupFields[Kind]): Setup {
  const data: SetupData = { setup, binding, ...fields };
  return data;
}

/** Runs a file of SQL in place of the binding's migrations. Several run in the order given. */
export function d1Schema(binding: string, file: string): Setup {
  return define("d1Schema", binding, { file });
}

/** Inserts rows once the schema is there, table by table. */
export function d1Seed(binding: string, tables: Tables): Setup {
  return define("d1Seed", binding, { tables });
}

/** Stores strings unchanged, and other values as JSON. */
export function kvNamespace(binding: string, values: { readonly [key: string]: Json } = {}): Setup {
  return define("kvNamespace", binding, { values });
}

export function r2Bucket(binding: string, objects: { readonly [key: string]: string } = {}): Setup {
  return define("r2Bucket", binding, { objects });
}

/** Fills the key-value storage of objects, by name. */
export function durableObject(
  binding: string,
  objects: { readonly [name: string]: { readonly [key: string]: Json } } = {},
  options: DurableObjectOptions = {},
): Setup {
  return define("durableObject", binding, { objects, options });
}

export function workflow(binding: string, className: string, options: { readonly name?: string } = {}): Setup {
  return define("workflow", binding, { className, name: options.name });
}

/** Scripts a service binding, or any binding without a model, such as AI, Vectorize, assets or email. */
export function service(binding: string, script: Script = {}): Setup {
  return define("service", binding, { script });
}

/** Scripts every object of a Durable Object namespace. */
export function scriptedObject(binding: string, script: Script = {}): Setup {
  return define("scriptedObject", binding, { script });
}

/** Runs the real Worker behind a service binding. Its bindings go by `<its name>/<binding>`. */
export function callee(binding: string, worker: CalleeWorker): Setup {
  return define("callee", binding, { worker });
}
