// DynamoDB's calls as effects. The emulator says what a call does to the items that it can reach; this adds what the
// emulator lacks: stale reads, unprocessed items, and tokens in virtual time.

import { current, unsupported } from "../../kernel/context.ts";
import { perform, type Call } from "../../kernel/effect.ts";
import { FAULT } from "../../kernel/faults.ts";
import type { Model } from "../../kernel/model.ts";
import type { Service } from "../account.ts";
import { emulate, type Answer, type Command } from "../host.ts";
import { connectionReset, refused, succeeded, type ServiceReply } from "../transport.ts";
import { leavingOne, MENTIONS, type Mention } from "./operations.ts";
import type { Reach, Table } from "./table.ts";
import { plainMessage, type Item } from "./values.ts";

const TOKEN_LIFE_MS = 10 * 60_000;
const MAX_REMEMBERED_CHARS = 32 << 20;

/** What a request does in one table. */
interface Part {
  readonly table: Table;
  readonly reach: Reach;
  /** By id, the keys of the items that it may write. */
  readonly written: ReadonlyMap<string, Item>;
  readonly mayBeStale: boolean;
}

/** Runs differ in order far more than in content, so most scripts have been run before. */
const remembered = new Map<string, Answer[]>();
let rememberedChars = 0;

function emulateOnce(script: readonly Command[]): Answer[] {
  const text = script.join("\n");
  let answers = remembered.get(text);
  if (!answers) {
    rememberedChars += text.length;
    if (rememberedChars > MAX_REMEMBERED_CHARS) {
      remembered.clear();
      rememberedChars = 0;
    }
    remembered.set(text, (answers = emulate(script)));
  }
  return answers;
}

export class DynamoDb implements Model, Service {
  readonly targets = [];
  readonly assumptions = [];
  readonly #tables: ReadonlyMap<string, Table>;
  /** Of transactions that succeeded. */
  readonly #tokens = new Map<string, { readonly input: string; readonly atMs: number }>();

  constructor(tables: readonly Table[]) {
    this.#tables = new Map(tables.map((table) => [table.name, table]));
  }

  reset(): void {
    if (this.#tokens.size > 0) this.#tokens.clear();
  }

  async call(operation: string, request: any, site: string | undefined): Promise<ServiceReply> {
    if (!Object.hasOwn(MENTIONS, operation)) unsupported(`DynamoDB's ${operation} is not modelled.`);
    const { ClientRequestToken: token, ...input } = request;
    const parts = this.#partsOf(operation, input);
    if (parts.length === 0)
      return refused("com.amazon.coral.validate#ValidationException", "The request names no item");
    const { run } = current();
    const args = plainMessage(request);
    const isRead = parts.every(({ written }) => written.size === 0);
    return perform({
      target: parts[0]!.table.target,
      op: operation,
      args,
      site,
      readOnly: isRead,
      transient: connectionReset,
      olderVersions: () =>
        Math.max(
          ...parts.map(({ table, reach, mayBeStale }) =>
            mayBeStale ? table.recentWrites(reach, run.elapsedMs).length : 0,
          ),
        ),
      apply: (call) => {
        const isPartial =
          operation.startsWith("Batch") &&
          MENTIONS[operation]!(input).length > 1 &&
          run.offer(call.point, "unprocessed", call.entry, FAULT.error);
        const { input: served, left } = isPartial ? leavingOne(operation, input) : { input, left: undefined };
        if (left) run.logFault(call.entry, "error", plainMessage(left));
        const servedParts = left ? this.#partsOf(operation, served) : parts;
        const repeated = this.#repeatOf(token, input, call);
        let reply = repeated ?? this.#carryOut(operation, served, servedParts, call, call.version);
        if (reply.status === 200 && !repeated && token)
          this.#tokens.set(token, { input: JSON.stringify(input), atMs: run.elapsedMs });
        if (reply.status === 200 && left) reply = succeeded({ ...JSON.parse(reply.body), ...left });

        const repeat = isRead ? () => resultOf(this.#carryOut(operation, input, parts, call, 0), false) : undefined;
        for (const { table, written } of servedParts) {
          const payload = { args, result: resultOf(reply, !repeated && written.size > 0) };
          run.append(
            call.invocation,
            "result",
            { target: table.target, op: operation },
            { payload, repeat },
            call.entry,
          );
        }
        call.answer(reply);
      },
    });
  }

  #partsOf(operation: string, input: unknown): Part[] {
    const byTable = new Map<Table, Mention[]>();
    for (const mention of MENTIONS[operation]!(input)) {
      const table = this.#tables.get(mention.table) ?? missingTable(mention.table);
      byTable.set(table, [...(byTable.get(table) ?? []), mention]);
    }
    return Array.from(byTable, ([table, mentions]) => ({
      table,
      reach: mentions[0]!.item ? new Set(mentions.map(({ item }) => table.idOf(item))) : "all",
      written: new Map(mentions.filter(({ isWritten }) => isWritten).map(({ item }) => [table.idOf(item), item!])),
      mayBeStale: mentions.some(({ isWritten, isConsistent }) => !isWritten && !isConsistent),
    }));
  }

  /** The answer to a transaction whose token has been seen. */
  #repeatOf(token: string | undefined, input: unknown, { run }: Call<ServiceReply>): ServiceReply | undefined {
    if (token === undefined) return undefined;
    run.touch("DynamoDB tokens", token, "write");
    const earlier = this.#tokens.get(token);
    if (!earlier || run.elapsedMs - earlier.atMs > TOKEN_LIFE_MS) return undefined;
    if (earlier.input === JSON.stringify(input)) return succeeded({});
    return refused(
      "com.amazonaws.dynamodb.v20120810#IdempotentParameterMismatchException",
      "The request uses the same client token as a previous, but non-identical request",
    );
  }

  #carryOut(
    operation: string,
    input: unknown,
    parts: readonly Part[],
    { run }: Call<ServiceReply>,
    behind: number,
  ): ServiceReply {
    const [load, readBack, clear]: [Command[], Command[], Command[]] = [[], [], []];
    for (const { table, reach, written, mayBeStale } of parts) {
      for (const id of reach === "all" ? [undefined] : reach)
        run.touch(table.target, id, id && written.has(id) ? "write" : "read");
      const items = [...table.items(reach, mayBeStale ? behind : 0, run.elapsedMs).values()];
      for (const item of items) load.push(table.command("PutItem", item));
      for (const item of written.values()) readBack.push(table.command("GetItem", item));
      for (const item of [...items, ...written.values()]) clear.push(table.command("DeleteItem", item));
    }
    const answers = emulateOnce([...load, [operation, JSON.stringify(input)], ...readBack, ...clear]);
    const [status, body] = answers[load.length]!;
    let next = load.length + 1;
    for (const { table, written } of status === 200 ? parts : []) {
      const after = Array.from(written.keys(), (id) => [id, JSON.parse(answers[next++]![1]).Item] as const);
      if (after.length > 0) table.write(new Map(after), run.elapsedMs);
    }
    return { status, body };
  }
}

function resultOf({ status, body }: ServiceReply, writes: boolean): object {
  const output = JSON.parse(body);
  return status === 200
    ? { written: writes, ...plainMessage(output) }
    : { written: false, error: output.__type?.split("#").at(-1) };
}

function missingTable(name: string | undefined): never {
  if (name === undefined)
    unsupported(
      "a DynamoDB call has no TableName. If it comes from process.env, add envVar(name, value) to the scenario's setup.",
    );
  unsupported(
    `the DynamoDB table "${name}" is not in the scenario. Add dynamoTable("${name}", { partitionKey: ... }) to its setup.`,
  );
}
