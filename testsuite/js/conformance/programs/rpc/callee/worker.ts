import { RpcTarget, WorkerEntrypoint } from "cloudflare:workers";

class Counter extends RpcTarget {
  hidden = "own";
  #count = 0;
  readonly #onDispose: (() => void) | undefined;

  constructor(onDispose?: () => void) {
    super();
    this.#onDispose = onDispose;
  }

  get count() {
    return this.#count;
  }

  add(amount: number) {
    return (this.#count += amount);
  }

  self() {
    return this;
  }

  [Symbol.dispose]() {
    this.#onDispose?.();
  }
}

class Declined extends Error {
  name = "Declined";
  code = 402;
}

const THROWN: Record<string, () => unknown> = {
  plain: () => new Error("plain"),
  range: () => new RangeError("range"),
  custom: () => new Declined("custom"),
  caused: () => new Error("outer", { cause: new TypeError("inner") }),
  dom: () => new DOMException("dom", "AbortError"),
  text: () => "text",
};

const disposed = new Set<string>();

export class Api extends WorkerEntrypoint<any> {
  field = () => "own";
  #calls = 0;

  get side() {
    return this.env.SIDE;
  }

  echo(...args: unknown[]) {
    return args;
  }

  apply(text: string) {
    return text;
  }

  calls() {
    return ++this.#calls;
  }

  props() {
    return this.ctx.props;
  }

  raise(kind: string) {
    throw THROWN[kind]!();
  }

  instance() {
    return new (class Order {})();
  }

  counter() {
    return new Counter();
  }

  counters(...names: string[]) {
    return names.map((name) => new Counter(() => disposed.add(name)));
  }

  wasDisposed(name: string) {
    return disposed.has(name);
  }

  nested() {
    return { label: "nested", counter: new Counter(), double: (n: number) => 2 * n };
  }

  async callBack(callback: (n: number) => Promise<number>) {
    return [await callback(1), await callback(2)];
  }

  addTo(counter: Counter) {
    return counter.add(10);
  }

  greetThrough(service: any) {
    return service.greet("a guest");
  }

  failure() {
    return { error: new Declined("returned") };
  }

  backToCaller() {
    return this.env.BACK.greet("callee");
  }

  async shout(stream: ReadableStream) {
    return new Response((await new Response(stream).text()).toUpperCase(), { status: 201 });
  }

  async fetch(request: Request) {
    const { pathname } = new URL(request.url);
    if (pathname === "/throw") throw new RangeError("from fetch");
    if (pathname === "/store") return Response.json((await this.env.R2.put("upload", request.body)).size);
    if (pathname === "/moved") return Response.redirect("https://elsewhere/there", 302);
    if (pathname === "/endless") {
      const pull = async (controller: any) => (await scheduler.wait(1), controller.enqueue(new Uint8Array([65])));
      return new Response(new ReadableStream({ pull }));
    }
    if (pathname === "/empty") return new Response(null, { status: 204 });
    return Response.json({
      method: request.method,
      url: request.url,
      note: request.headers.get("x-note"),
      body: await request.text(),
    });
  }
}

export default {
  fetch: (_: Request, env: any) => new Response(`default of ${env.SIDE}`),
  single: (argument: unknown, env: any) => [argument, env.SIDE],
};
