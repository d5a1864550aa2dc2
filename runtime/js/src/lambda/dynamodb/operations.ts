// Which items each operation names.

import type { Item } from "./values.ts";

/** One table of a request, and one item in it; with no `item`, any of them. */
export interface Mention {
  readonly table: string;
  readonly item?: Item;
  readonly isWritten?: boolean;
  readonly isConsistent?: boolean;
}

const single =
  (isWritten: boolean) =>
  ({ TableName, Item, Key, ConsistentRead }: any): Mention[] => [
    { table: TableName, item: Item ?? Key ?? {}, isWritten, isConsistent: ConsistentRead },
  ];
const range = ({ TableName, ConsistentRead }: any): Mention[] => [{ table: TableName, isConsistent: ConsistentRead }];
const byTable = ({ RequestItems }: any): [string, any][] => Object.entries(RequestItems ?? {});

export const MENTIONS: Readonly<Record<string, (input: any) => Mention[]>> = {
  GetItem: single(false),
  PutItem: single(true),
  UpdateItem: single(true),
  DeleteItem: single(true),
  Query: range,
  Scan: range,
  BatchGetItem: (input) =>
    byTable(input).flatMap(([table, { Keys = [], ConsistentRead }]) =>
      Keys.map((item: Item) => ({ table, item, isConsistent: ConsistentRead })),
    ),
  BatchWriteItem: (input) =>
    byTable(input).flatMap(([TableName, requests]) =>
      requests.flatMap((request: any) => single(true)({ TableName, ...(request.PutRequest ?? request.DeleteRequest) })),
    ),
  TransactGetItems: ({ TransactItems = [] }) =>
    TransactItems.flatMap(({ Get }: any) => single(false)({ ...Get, ConsistentRead: true })),
  TransactWriteItems: ({ TransactItems = [] }) =>
    TransactItems.flatMap(({ Put, Update, Delete, ConditionCheck }: any) =>
      single(!ConditionCheck)({ ...(Put ?? Update ?? Delete ?? ConditionCheck), ConsistentRead: true }),
    ),
};

/** A batch without its last item, and that item as the response hands it back. */
export function leavingOne(operation: string, input: any): { input: object; left: object } {
  const [table, requests] = byTable(input).at(-1)!;
  const isRead = operation === "BatchGetItem";
  const all: unknown[] = isRead ? requests.Keys : requests;
  const only = (some: unknown[]): object => ({ [table]: isRead ? { ...requests, Keys: some } : some });
  const others = Object.fromEntries(byTable(input).slice(0, -1));
  return {
    input: { ...input, RequestItems: { ...others, ...(all.length > 1 && only(all.slice(0, -1))) } },
    left: { [isRead ? "UnprocessedKeys" : "UnprocessedItems"]: only(all.slice(-1)) },
  };
}
