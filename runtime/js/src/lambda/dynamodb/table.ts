// One table's items in a run, with what they were before each write.

import type { KeyAttribute, KeySchema, TableOptions, TableSetup } from "../../api/aws/setup.ts";
import type { Row } from "../../api/types.ts";
import { ScenarioError } from "../../kernel/errors.ts";
import type { Model } from "../../kernel/model.ts";
import { emulate, type Answer, type Command } from "../host.ts";
import { keyText, plainItem, typedItem, type Item } from "./values.ts";

/** How far a replica may be behind. AWS says that it usually catches up within one second. */
const REPLICA_LAG_MS = 2_000;

/** Which items a call can see or change: those with these ids, or all. */
export type Reach = ReadonlySet<string> | "all";

interface Write {
  readonly atMs: number;
  readonly before: ReadonlyMap<string, Item | undefined>;
}

const nameOf = (attribute: KeyAttribute): string => (typeof attribute === "string" ? attribute : attribute.name);
const attributesOf = ({ partitionKey, sortKey }: KeySchema): KeyAttribute[] => [partitionKey, sortKey ?? []].flat();

/** The seeds of each table that the emulator has, which every lane's copy starts from. */
const created = new Map<TableSetup, ReadonlyMap<string, Item>>();

export class Table implements Model {
  readonly name: string;
  readonly target: string;
  readonly targets: readonly string[];
  readonly assumptions = [
    `An eventually consistent read of DynamoDB is at most ${REPLICA_LAG_MS} ms behind, and every index projects all attributes.`,
    "DynamoDB's transactions never conflict with each other, its capacity never runs out, and no item expires.",
  ];
  readonly #keyNames: readonly string[];
  readonly #seeds: ReadonlyMap<string, Item>;
  #changed = new Map<string, Item | undefined>();
  #writes: Write[] = [];

  constructor(setup: TableSetup) {
    this.name = setup.table;
    this.target = `DynamoDB:${setup.table}`;
    this.targets = [this.target];
    if (!setup.options?.partitionKey) throw new ScenarioError(`the table "${setup.table}" needs a partitionKey`);
    this.#keyNames = attributesOf(setup.options).map(nameOf);
    if (!created.has(setup)) created.set(setup, this.#create(setup.options));
    this.#seeds = created.get(setup)!;
  }

  reset(): void {
    if (this.#writes.length > 0) [this.#changed, this.#writes] = [new Map(), []];
  }

  rows(): readonly Row[] {
    return [...this.items("all")].toSorted(([a], [b]) => (a < b ? -1 : 1)).map(([, item]) => plainItem(item));
  }

  idOf(item: Item | undefined): string {
    return this.#keyNames.map((name) => keyText(item?.[name])).join(" ");
  }

  keyOf(item: Item): Item {
    return Object.fromEntries(this.#keyNames.filter((name) => name in item).map((name) => [name, item[name]!]));
  }

  /** The items in reach, as they were before the last `behind` of the writes that a replica could lack. */
  items(reach: Reach, behind = 0, nowMs = 0): Map<string, Item> {
    const items = new Map<string, Item>();
    const undone = behind === 0 ? [] : this.recentWrites(reach, nowMs).slice(-behind);
    for (const id of reach === "all" ? new Set([...this.#seeds.keys(), ...this.#changed.keys()]) : reach) {
      const source =
        undone.find(({ before }) => before.has(id))?.before ?? (this.#changed.has(id) ? this.#changed : this.#seeds);
      const item = source.get(id);
      if (item) items.set(id, item);
    }
    return items;
  }

  recentWrites(reach: Reach, nowMs: number): Write[] {
    const isInReach = ({ before }: Write): boolean => reach === "all" || [...reach].some((id) => before.has(id));
    return this.#writes.filter((write) => nowMs - write.atMs <= REPLICA_LAG_MS && isInReach(write));
  }

  write(after: ReadonlyMap<string, Item | undefined>, atMs: number): void {
    const current = this.items(new Set(after.keys()));
    this.#writes.push({ atMs, before: new Map(Array.from(after.keys(), (id) => [id, current.get(id)])) });
    for (const [id, item] of after) this.#changed.set(id, item);
  }

  command(operation: "PutItem" | "GetItem" | "DeleteItem", item: Item): Command {
    const subject = operation === "PutItem" ? { Item: item } : { Key: this.keyOf(item) };
    return [operation, JSON.stringify({ TableName: this.name, ...subject })];
  }

  /** Gives the seeds, once the emulator has accepted them. */
  #create(options: TableOptions): Map<string, Item> {
    const seeds = (options.items ?? []).map(typedItem);
    const script: Command[] = [
      ["CreateTable", JSON.stringify(creationOf(this.name, options))],
      ...seeds.flatMap((item) => [this.command("PutItem", item), this.command("DeleteItem", item)]),
    ];
    const refusal: Answer | undefined = emulate(script).find(([status]) => status !== 200);
    if (refusal)
      throw new ScenarioError(`DynamoDB refuses the table "${this.name}" or an item of it: ${messageIn(refusal)}`);
    return new Map(seeds.map((item) => [this.idOf(item), item]));
  }
}

function messageIn([, body]: Answer): string {
  const { message, Message } = JSON.parse(body);
  return message ?? Message;
}

function creationOf(name: string, options: TableOptions): object {
  const schemaOf = (keys: KeySchema): object[] =>
    attributesOf(keys).map((key, at) => ({ AttributeName: nameOf(key), KeyType: at === 0 ? "HASH" : "RANGE" }));
  const indexes = Object.entries(options.indexes ?? {});
  const indexesThat = (areLocal: boolean): object[] | undefined => {
    const isLocal = (keys: KeySchema): boolean =>
      Boolean(options.sortKey && keys.sortKey) && nameOf(keys.partitionKey) === nameOf(options.partitionKey);
    const chosen = indexes.filter(([, keys]) => isLocal(keys) === areLocal);
    if (chosen.length === 0) return undefined;
    return chosen.map(([IndexName, keys]) => ({
      IndexName,
      KeySchema: schemaOf(keys),
      Projection: { ProjectionType: "ALL" },
    }));
  };
  const keys = [...indexes.map(([, index]) => index), options].flatMap(attributesOf);
  const types = new Map(keys.map((key) => [nameOf(key), typeof key === "string" ? "S" : key.type]));
  return {
    TableName: name,
    BillingMode: "PAY_PER_REQUEST",
    KeySchema: schemaOf(options),
    AttributeDefinitions: Array.from(types, ([AttributeName, AttributeType]) => ({ AttributeName, AttributeType })),
    LocalSecondaryIndexes: indexesThat(true),
    GlobalSecondaryIndexes: indexesThat(false),
  };
}
