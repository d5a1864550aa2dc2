import type { SetupData } from "../data.ts";
import type { Row, Setup } from "../types.ts";

/** A bare name is a string attribute. */
export type KeyAttribute = string | { readonly name: string; readonly type: "S" | "N" | "B" };

export interface KeySchema {
  readonly partitionKey: KeyAttribute;
  readonly sortKey?: KeyAttribute;
}

export interface TableOptions extends KeySchema {
  /** Each projects every attribute. One with the table's partition key is local, and any other global. */
  readonly indexes?: { readonly [name: string]: KeySchema };
  /** As plain values. */
  readonly items?: readonly Row[];
}

export interface TableSetup extends SetupData {
  readonly setup: "dynamoTable";
  readonly table: string;
  readonly options: TableOptions;
}

export function dynamoTable(name: string, options: TableOptions): Setup {
  const setup: TableSetup = { setup: "dynamoTable", table: name, options };
  return setup;
}
