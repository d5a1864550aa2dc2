// The line to the host: standard output, which is a socket that can be read as well, and that blocks.

import { readSync, writeSync } from "node:fs";

const LINE = 1;
const { parse, stringify } = JSON;
const chunk = Buffer.alloc(64 << 10);

function send(text: string): void {
  const bytes = Buffer.from(`${text}\n`);
  for (let sent = 0; sent < bytes.length;) sent += writeSync(LINE, bytes, sent);
}

/** Tells the host that the handler still yields. */
export const heartbeat = (): void => send("");

export type Command = readonly [operation: string, input: string];
export type Answer = readonly [status: number, body: string];

/** Has the DynamoDB emulator run a script. `runtime/host/src/executor/dynamodb.rs` answers. */
export function emulate(script: readonly Command[]): Answer[] {
  send(stringify(script));
  const parts: Buffer[] = [];
  while (parts.at(-1)?.at(-1) !== 0x0a) {
    const length = readSync(LINE, chunk);
    if (length === 0) throw new Error("the host has gone");
    parts.push(Buffer.from(chunk.subarray(0, length)));
  }
  return parse(Buffer.concat(parts).toString());
}
