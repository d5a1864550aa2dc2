import { RpcStub, RpcTarget, WorkerEntrypoint } from "cloudflare:workers";
import { attempt, attemptAll, serve } from "../../serve.ts";

export class Local extends WorkerEntrypoint {
  greet(name: string) {
    return [`hello, ${name}`, this.ctx.props];
  }
}

class Tally extends RpcTarget {
  total = 0;

  add(amount: number) {
    return (this.total += amount);
  }
}

const KINDS = ["plain", "range", "custom", "caused", "dom", "text"];

const thrownBy = (service: any, kind: string) =>
  service
    .raise(kind)
    .catch((error: any) => [error, error instanceof RangeError, error.code, error.cause, error.remote]);

async function seen(pending: Promise<Response>) {
  const response = await pending;
  return [response.status, response.url, response.headers.get("content-type"), await response.text()];
}

async function eventually(check: () => Promise<boolean>) {
  for (let tries = 0; tries < 3000 && !(await check()); tries++) await scheduler.wait(10);
  return check();
}

export default serve<{ API: any; PLAIN: any; SELF: any; OLD: any }>({
  surface: { ExecutionContext: ({ ctx }) => ctx },

  programs: {
    "values that are copied": ({ env: { API } }) =>
      API.echo(
        undefined,
        null,
        NaN,
        1n,
        new Date(5),
        /a/g,
        new Map([[1, new Set([2])]]),
        new Uint16Array([1, 2]),
        new Uint8Array([3]).buffer,
        new Headers({ a: "b" }),
        new TypeError("value"),
        { gone: undefined },
      ),

    async "cycles, sharing and later changes"({ env: { API } }) {
      const shared: any = { n: 1 };
      shared.self = shared;
      const pending = API.echo(shared, shared);
      shared.n = 2;
      const [first, second] = await pending;
      return [first.n, first === second, first.self === first, first === shared];
    },

    "values that are refused": ({ env: { API } }) =>
      attemptAll(
        ...[
          new (class Order {})(),
          Object.create(null),
          Symbol("s"),
          new URL("https://example.com"),
          new URLSearchParams(),
          new FormData(),
        ].map((value) => () => API.echo(value)),
        () => API.instance(),
      ),

    "which members can be reached": ({ env: { API, PLAIN } }) =>
      attemptAll(
        () => API.side,
        () => API.apply("a name that functions have"),
        () => API.missing(),
        () => API.missing,
        () => API.field(),
        () => API.env,
        () => API.side(),
        () => API.alarm(),
        () => API.counter().hidden,
        async () => [await API.calls(), await API.calls()],
        () => PLAIN.single(1),
        () => PLAIN.missing(1),
      ),

    errors: ({ env: { API } }) => Promise.all(KINDS.map((kind) => thrownBy(API, kind))),

    "an error as a value": ({ env: { API } }) => API.failure().then(({ error }: any) => [error, error.code]),

    "a service binding as a value": ({ env: { API, SELF }, ctx }) =>
      attemptAll(
        () => API.greetThrough(SELF),
        () => API.greetThrough((ctx.exports as any).Local({ props: { n: 1 } })),
      ),

    "errors from an older Worker": ({ env: { OLD } }) => Promise.all(KINDS.map((kind) => thrownBy(OLD, kind))),

    pipelining: ({ env: { API } }) =>
      attemptAll(
        () => API.counter().add(2),
        () => API.counter().self().self().count,
        () => API.nested().counter.add(3),
        () => API.nested().double(4),
        () => API.nested().label,
        () => API.nested().missing,
        () => API.raise("range").add(1),
      ),

    async "calls on one stub keep their order"({ env: { API } }) {
      const counter = await API.counter();
      return Promise.all([counter.add(1), counter.add(10), counter.count, counter.add(100)]);
    },

    async callbacks({ env: { API } }) {
      const tally = new Tally();
      return attemptAll(
        () => API.callBack((n: number) => tally.add(n)),
        () => API.addTo(tally),
        () => API.addTo(new RpcStub(tally)),
        async () => API.addTo(await API.counter()),
        () => API.callBack(() => Promise.reject(new RangeError("in the callback"))),
        () => API.backToCaller(),
        () => new RpcStub(tally).add(100),
      );
    },

    async disposal({ env: { API }, id }) {
      // The emulator runs a disposer only while another stub keeps its invocation alive.
      const [counter] = await API.counters(id, undefined);
      const copy = counter.dup();
      const nested = await API.nested();
      counter[Symbol.dispose]();
      nested[Symbol.dispose]();
      return attemptAll(
        () => counter.add(1),
        () => nested.counter.add(1),
        () => copy.add(1),
        () => API.wasDisposed(id),
        () => (copy[Symbol.dispose](), eventually(() => API.wasDisposed(id))),
      );
    },

    "streams and responses": async ({ env: { API } }) => seen(API.shout(new Response("quiet").body)),

    fetch: ({ env: { API, PLAIN } }) =>
      attemptAll(
        () => seen(API.fetch("https://api/path?q=1", { method: "PUT", headers: { "x-note": "n" }, body: "sent" })),
        () => seen(API.fetch(new Request("https://api/empty"))),
        () => seen(PLAIN.fetch(new URL("https://api/"))),
        () => API.fetch("https://api/throw"),
        () => API.fetch("/relative"),
        () => seen(API.fetch("https://api/store", { method: "PUT", body: "five!" })),
        () => seen(API.fetch("https://api/moved", { method: "POST", body: "sent" })),
        () => seen(API.fetch("https://api/moved", { redirect: "manual" })),
        async () => {
          for await (const chunk of (await API.fetch("https://api/endless")).body) return chunk[0];
        },
      ),

    "props and ctx.exports"({ env: { API }, ctx }) {
      const { Local: local } = ctx.exports as any;
      return attemptAll(
        () => API.props(),
        () => local.greet("me"),
        () => local({ props: { role: "admin" } }).greet("me"),
      );
    },

    "a call returns a thenable": async ({ env: { API } }) => [
      typeof API.then,
      typeof API.echo().then,
      await attempt(() => API.echo(1).finally(() => {})),
    ],
  },

  async sequence({ env: { API }, random }) {
    const stubs = [await API.counter(), await API.counter()];
    const value = (depth: number): unknown => {
      const members = () => Array.from({ length: depth > 0 ? random.below(3) : 0 }, () => value(depth - 1));
      return random.pick([
        () => random.below(9),
        () => undefined,
        () => "é",
        members,
        () => ({ ...members() }),
        () => new Set(members()),
        () => new Date(random.below(9)),
      ])();
    };
    return random.run(12, {
      echo: () => API.echo(value(3)),
      add: () => random.pick(stubs).add(random.below(9)),
      count: () => random.pick(stubs).count,
      dup: () => stubs.push(random.pick(stubs).dup()),
      pass: () => API.addTo(random.pick(stubs)),
      dispose: () => stubs.length > 1 && stubs.splice(random.below(stubs.length), 1)[0][Symbol.dispose](),
      raise: () => thrownBy(API, random.pick(KINDS)),
    });
  },
});
