// What the Worker's code holds: stubs, their members, and the promises through which calls are pipelined.

import { current, unsupported } from "../../kernel/context.ts";
import type { Invocation } from "../../kernel/invocation.ts";
import { RpcTarget } from "../modules/base-classes.ts";
import type { Worker } from "../worker.ts";
import { send, type Endpoint, type Incoming, type Returned } from "./calls.ts";
import { copyError, keepsProperties } from "./errors.ts";
import { fetchFrom } from "./fetch.ts";
import { checkNotReserved, memberOf } from "./members.ts";
import { Reference, Shared } from "./references.ts";
import { cloneLeaf, copyWith, loggedValue, refuse } from "./values.ts";

type Path = readonly string[];
/** Calls the member at `path`, or with no `args`, reads it. */
type Reach = (path: Path, args?: unknown[]) => Promise<unknown>;

const references = new WeakMap<object, Reference>();
const endpoints = new WeakMap<object, Endpoint>();
/** Every stub, member and promise. */
const reaches = new WeakMap<object, Reach>();
const promises = new WeakSet<object>();

/** An instance's own fields, or the instance itself if it hides them all. */
const fieldsOf = (instance: object): object =>
  ArrayBuffer.isView(instance) || Object.keys(instance).length === 0 ? instance : { ...instance };

/** A value on its way to another invocation, with a stub in place of each function and `RpcTarget`. */
class Parcel {
  readonly value: any;
  readonly #sent: Reference[] = [];

  /** With `keeps`, the sender's own stubs stay usable. */
  constructor(value: unknown, sender: Invocation, via: Endpoint | undefined, keeps: boolean) {
    this.value = copyWith(value, (leaf) => {
      const endpoint = endpoints.get(leaf);
      if (endpoint) return endpoint.isActor ? refuse("DurableObject") : leaf;
      if (leaf instanceof Error && keepsProperties(sender)) return copyError(leaf, sender, sender);
      if (promises.has(leaf)) refuse("RpcPromise");
      if (leaf instanceof Request || leaf instanceof Response || leaf instanceof AbortSignal) return leaf;
      if (leaf instanceof ReadableStream || leaf instanceof WritableStream) return leaf;
      if (typeof leaf !== "function" && !(leaf instanceof RpcTarget))
        return via?.takesAnything ? fieldsOf(leaf) : cloneLeaf(leaf);
      const held = references.get(leaf);
      held?.check(sender);
      const sent = new Reference(held?.shared ?? new Shared(sender, leaf), held?.via ?? via);
      if (!keeps) held?.dispose();
      this.#sent.push(sent);
      return referenceStub(sent);
    });
  }

  giveTo(holder: Invocation): any {
    for (const reference of this.#sent) reference.giveTo(holder);
    return this.value;
  }

  dispose(): void {
    for (const reference of this.#sent) reference.dispose();
  }
}

/** Follows a path from an object. Past a stub, the rest of the path is that stub's business. */
function follow(root: unknown, path: Path, args: unknown[] | undefined, isReceiver: boolean): unknown {
  let holder: unknown;
  let member: any = root;
  for (let depth = 0; ; depth++) {
    const onward = depth < path.length || args ? reaches.get(member) : undefined;
    if (onward) return onward(path.slice(depth), args);
    if (depth === path.length) break;
    holder = member;
    member = memberOf(holder, path[depth]!, isReceiver && depth === 0);
  }
  if (!args) return member;
  if (typeof member !== "function") throw new TypeError(`"${path.join(".") || "(this)"}" is not a function.`);
  return Reflect.apply(member, holder, args);
}

/** Builds the message for a call, copying its arguments at once. `isEntry` is set for an entrypoint's own members. */
function methodCall(via: Endpoint | undefined, path: Path, args: unknown[] | undefined, isEntry: boolean) {
  const caller = current();
  const worker = caller.isolate.program as Worker;
  const keeps = worker.hasFlag("rpc_params_dup_stubs", "rpc_params_transfer_stubs", "2026-01-20");
  const sent = new Parcel(args, caller, via, keeps);
  return {
    op: path.join(".") || "callback",
    args: { ...via?.args, args: loggedValue(sent.value ?? []) },
    async deliver(receiver: object, host: Invocation): Promise<Returned> {
      try {
        if (isEntry) checkNotReserved(path[0]!);
        const returned: any = await follow(receiver, path, sent.giveTo(host), true);
        const parcel = new Parcel(returned, host, via, false);
        const value = parcel.giveTo(caller);
        const result = { value: loggedValue(value) };
        if (typeof value === "object" && value !== null && !reaches.has(value)) {
          const whole = new Reference(new Shared(host, returned), via).giveTo(caller);
          const dispose = (): void => (parcel.dispose(), whole.dispose());
          Object.defineProperty(value, Symbol.dispose, { value: dispose, configurable: true, writable: true });
        }
        return { value, result };
      } finally {
        sent.dispose();
      }
    },
  };
}

/** Anything that can be called or have its members reached. `own` holds the members that stay on this side. */
function proxyFor(target: object, reach: Reach, own: (name: string | symbol) => unknown): any {
  const proxy = new Proxy(target, {
    get: (_, name) =>
      own(name) ??
      (typeof name === "symbol" || name === "then" || name === "toJSON" ? undefined : memberStub(reach, name)),
    apply: (_, __, args) => promiseStub(reach([], args)),
  });
  reaches.set(proxy, reach);
  return proxy;
}

const isThenable = (name: string | symbol): name is "then" | "catch" | "finally" =>
  name === "then" || name === "catch" || name === "finally";

function memberStub(reach: Reach, member: string): unknown {
  const own = (name: string | symbol): unknown =>
    isThenable(name)
      ? (...handlers: unknown[]) => Reflect.apply(Promise.prototype[name], reach([member]), handlers)
      : undefined;
  return proxyFor(
    () => {},
    (path, args) => reach([member, ...path], args),
    own,
  );
}

/** A pipelined call is sent once the result that it builds on has arrived. */
function promiseStub(result: Promise<any>): unknown {
  const reach: Reach = (path, args) => {
    // The arguments are as they were at the call, however long the wait.
    const sent = copyWith(args, (leaf) => leaf);
    return result.then((value) => follow(value, path, sent, false));
  };
  const dispose = (): void => void result.then((value) => value?.[Symbol.dispose]?.()).catch(() => {});
  const promise = proxyFor(
    () => {},
    reach,
    (name) => (isThenable(name) ? result[name].bind(result) : name === Symbol.dispose ? dispose : undefined),
  );
  promises.add(promise);
  return promise;
}

function referenceStub(reference: Reference): object {
  const { shared, via } = reference;
  const reach: Reach = async (path, args) => {
    const caller = current();
    reference.check(caller);
    const message = methodCall(via, path, args, false);
    if (!via || caller === shared.owner) return (await message.deliver(shared.target, caller)).value;
    shared.retain();
    const { target, isActor } = via;
    const route: Endpoint = {
      target,
      isActor: isActor && shared.owner.actor !== undefined,
      lane: shared,
      transient: () => via.transient(),
      lost: (host) => via.lost(host),
      accept: (incoming: Incoming) => incoming.serveExisting(shared.owner, shared.target),
    };
    return send(route, message).finally(() => shared.release());
  };
  const dup = (): object => (reference.check(current()), referenceStub(new Reference(shared, via).giveTo(current())));
  const stub = proxyFor(
    () => {},
    reach,
    (name) => (name === "dup" ? dup : name === Symbol.dispose ? () => reference.dispose() : undefined),
  );
  references.set(stub, reference);
  return stub;
}

/** `RpcStub` of `cloudflare:workers`. */
export class RpcStub {
  constructor(target: object) {
    return referenceStub(new Reference(new Shared(current(), target), undefined).giveTo(current()));
  }

  static [Symbol.hasInstance](value: object): boolean {
    return references.has(value);
  }
}

/** It keeps a stub from passing for a plain object. */
class Fetcher {}

/** A service binding or a Durable Object's stub. Any member but `fetch`, `connect` and those of `own` is reached by RPC. */
export function entrypointStub<Own extends object>(endpoint: Endpoint, own: Own = {} as Own): Own {
  const reach: Reach = async (path, args) =>
    path.length === 1 && path[0] === "fetch" && args
      ? fetchFrom(endpoint, ...(args as [RequestInfo, RequestInit?]))
      : send(endpoint, methodCall(endpoint, path, args, true));
  const stub = new Proxy(own, {
    getPrototypeOf: () => Fetcher.prototype,
    get(_, name) {
      if (typeof name === "symbol" || name in own) return Reflect.get(own, name);
      if (name === "fetch") return (input: RequestInfo | URL, init?: RequestInit) => fetchFrom(endpoint, input, init);
      if (name === "connect") return () => unsupported(`connect() on ${endpoint.target} is not modelled.`);
      return name === "then" || name === "toJSON" ? undefined : memberStub(reach, name);
    },
  });
  endpoints.set(stub, endpoint);
  reaches.set(stub, reach);
  return stub;
}

/** Calls a method for a caller that is no part of the run, and gives the result as the log shows it. */
export async function callFromOutside(receiver: object, path: Path, args: unknown[]): Promise<unknown> {
  checkNotReserved(path[0]!);
  const parcel = new Parcel(await follow(receiver, path, args, true), current(), undefined, false);
  parcel.dispose();
  return loggedValue(parcel.value);
}
