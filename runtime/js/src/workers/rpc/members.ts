// Which members of an object a caller can reach.

import { RpcTarget, WorkerEntrypoint } from "../modules/base-classes.ts";
import { isPlain } from "./values.ts";

const RESERVED = new Set([
  "fetch",
  "connect",
  "alarm",
  "webSocketMessage",
  "webSocketClose",
  "webSocketError",
  "dup",
  "constructor",
]);

export const notImplemented = (name: string): Error =>
  new TypeError(`The RPC receiver does not implement the method "${name}".`);

export function checkNotReserved(name: string): void {
  if (RESERVED.has(name)) throw new TypeError(`'${name}' is a reserved method and cannot be called over RPC.`);
}

/** An instance shows what its class declares, and a plain object or a function what it has itself. */
export function memberOf(holder: any, name: string, isRoot: boolean): unknown {
  if (Object(holder) !== holder) throw notImplemented(name);
  if (typeof holder === "function" || isPlain(holder)) {
    if (Object.hasOwn(holder, name)) return holder[name];
  } else if (isRoot || holder instanceof RpcTarget || holder instanceof WorkerEntrypoint) {
    const isHidden = Object.hasOwn(holder, name) || name in Object.prototype;
    // A Proxy may answer for names that it does not admit to having.
    const member = isHidden ? undefined : holder[name];
    if (member !== undefined || (!isHidden && name in holder)) return member;
  }
  throw notImplemented(name);
}
