import { hooks, inside, until } from "../../inside.ts";
import { attempt, attemptAll, serve, unlikeEmulator, type Context, type Program } from "../../serve.ts";

export { Host } from "../../inside.ts";

/** With no base class, no SQL and no alarm handler. */
export class Old {
  constructor(readonly state: any) {}

  async fetch(request: Request) {
    const { storage } = this.state;
    const outcomes = request.url.endsWith("/limits")
      ? attemptAll(
          () => storage.put("k", "v".repeat(140_000)),
          () => storage.put("k".repeat(2049), 1),
          () => storage.get(Array.from({ length: 129 }, String)),
          () => storage.transactionSync(() => 1),
        )
      : attemptAll(
          () => storage.sql.exec("SELECT 1"),
          () => storage.kv.get("k"),
          () => storage.setAlarm(FAR),
          () => storage.put("k", 1),
          () => storage.list(),
        );
    return Response.json(
      (await outcomes).map((outcome: any) =>
        request.url.endsWith("/limits") ? outcome?.threw?.name : (outcome?.threw?.message ?? outcome),
      ),
    );
  }
}

type Env = { HOST: any; OLD: any };

const FAR = 4e12;
const KEYS = ["", "a", "a/1", "a/2", "b", "é", "\uffff", "😀", "10", "9"];
const VALUES = [
  0,
  -0,
  null,
  "text",
  1n,
  new Date(5),
  [1, undefined],
  { a: { b: new Set([1]) } },
  new Uint8Array([1, 2]),
  /x/g,
];

const onStorage =
  (body: (storage: any, ctx: any) => unknown): Program<Env> =>
  ({ env, id }) =>
    inside(env.HOST.getByName(id), (ctx) => body(ctx.storage, ctx));
const failure = (call: Promise<unknown>) =>
  call.then(
    () => "succeeded",
    ({ name, message, remote, retryable, durableObjectReset }) => ({
      name,
      message,
      remote,
      retryable,
      durableObjectReset,
    }),
  );

/** Sends two calls at once, and gives the order of what they note. */
const race =
  (first: (ctx: any) => unknown): Program<Env> =>
  async ({ env, id }) => {
    const stub = env.HOST.getByName(id);
    const order: string[] = [];
    await Promise.all([
      inside(stub, async (ctx) => (order.push("first"), await first(ctx), order.push("first ends"))),
      inside(stub, () => order.push("second")),
    ]);
    return order;
  };

function randomOperations(storage: any, random: Context<Env>["random"]) {
  const key = () => random.pick(KEYS);
  const maybeKey = () => random.pick([undefined, undefined, key()]);
  const options = () => ({
    [random.pick(["start", "startAfter"])]: maybeKey(),
    end: maybeKey(),
    prefix: random.pick([undefined, undefined, "a", "a/", ""]),
    reverse: random.pick([true, false]),
    limit: random.pick([undefined, 1, 2, 0]),
  });
  const operations = (target: any) => ({
    put: () => target.put(key(), random.pick(VALUES)),
    putMany: () => target.put({ [key()]: random.pick(VALUES), [key()]: random.pick([...VALUES, undefined]) }),
    get: () => target.get(key()),
    getMany: () => target.get([key(), key(), key()]),
    delete: () => target.delete(key()),
    deleteMany: () => target.delete([key(), key()]),
    list: () => target.list(options()),
    setAlarm: () => target.setAlarm(FAR + random.below(3)),
    getAlarm: () => target.getAlarm(),
    deleteAlarm: () => target.deleteAlarm(),
    syncPut: () => storage.kv.put(key(), random.pick(VALUES)),
    syncGet: () => storage.kv.get(key()),
    syncDelete: () => storage.kv.delete(key()),
    syncList: () => [...storage.kv.list(options())],
  });
  const perhapsThrow = () => {
    if (random.below(3) === 0) throw new Error("undone");
  };
  return {
    ...operations(storage),
    deleteAll: () => random.below(3) === 0 && storage.deleteAll(),
    transaction: () =>
      storage.transaction(async (txn: any) => {
        const outcomes = await random.run(4, { ...operations(txn), rollback: () => txn.rollback() });
        perhapsThrow();
        return outcomes;
      }),
    transactionSync: () =>
      storage.transactionSync(() => {
        storage.kv.put(key(), "outer");
        void attempt(() => storage.transactionSync(() => (storage.kv.put(key(), "inner"), perhapsThrow())));
        perhapsThrow();
      }),
  };
}

export default serve<Env>({
  surface: {
    DurableObjectNamespace: ({ env }) => env.HOST,
    DurableObjectId: ({ env }) => env.HOST.newUniqueId(),
    DurableObjectState: onStorage((_, ctx) => ctx),
    DurableObjectStorage: onStorage((storage) => storage),
    DurableObjectTransaction: onStorage((storage) => storage.transaction((txn: unknown) => txn)),
    SyncKvStorage: onStorage((storage) => storage.kv),
  },

  sequence: ({ env, id, random }) =>
    inside(env.HOST.getByName(id), async ({ storage }) => {
      const outcomes = [
        await random.run(25, randomOperations(storage, random)),
        await storage.list(),
        await storage.getAlarm(),
      ];
      await storage.deleteAlarm();
      return outcomes;
    }),

  programs: {
    ids: ({ env: { HOST, OLD } }) =>
      attemptAll(
        () => HOST.idFromName("a").equals(HOST.idFromName("a")),
        () => HOST.idFromName("a").equals(OLD.idFromName("a")),
        () => HOST.newUniqueId().equals(HOST.newUniqueId()),
        () => /^[0-9a-f]{64}$/.test(HOST.newUniqueId().toString()),
        () => [HOST.idFromName("a"), HOST.newUniqueId(), HOST.idFromString(`${HOST.idFromName("a")}`.toUpperCase())],
        () => [HOST.getByName(3).name, HOST.getByName(undefined).id.name, HOST.get(HOST.newUniqueId()).name],
        () => HOST.idFromString("x"),
        () => HOST.idFromString(`${OLD.newUniqueId()}`),
        () => HOST.idFromName(),
        () => HOST.get("a"),
        () => HOST.newUniqueId().equals("a"),
      ),

    jurisdictions: unlikeEmulator(["eu", false], ({ env: { HOST } }) => {
      const id = HOST.jurisdiction("eu").idFromName("a");
      return [HOST.idFromString(`${id}`).jurisdiction, id.equals(HOST.idFromName("a"))];
    }),

    "bad arguments": onStorage((s) =>
      attemptAll(
        () => s.get(),
        () => s.put("a"),
        () => s.put(1, 2),
        () => s.put(["x"], 2),
        () => s.put(new Map([["m", 1]])),
        () => s.delete(),
        () => s.put("f", Symbol("s")),
        () => s.put("u", new URL("https://a.example")),
        () => s.put({ fine: 1, bad: Symbol("s") }),
        () => s.list({ limit: -1 }),
        () => s.list({ limit: 1.5 }),
        () => s.list({ start: "a", startAfter: "a" }),
        () => s.list(3),
        () => s.list(null),
        () => s.kv.get(),
        () => s.kv.put("a"),
        () => s.kv.put("a", undefined),
        () => s.get(["a"]),
        () => s.transaction(),
        () => s.transactionSync(),
        ...[0, -1, NaN, "soon", undefined, 1e15, FAR + 0.7].map((time) => () => s.setAlarm(time)),
        () => s.getAlarm(),
        () => s.deleteAlarm(),
      ),
    ),

    "values are copied both ways": onStorage(async (storage) => {
      const value = {
        list: [1],
        point: new (class {
          x = 1;
        })(),
        error: new RangeError("kept"),
      };
      await storage.put("k", value);
      value.list.push(2);
      (await storage.get("k")).list.push(3);
      const stored = storage.kv.get("k");
      return [stored, stored.point.constructor.name];
    }),

    "one list at a time": onStorage(async (storage) => {
      await storage.put({ a: 1, b: 2 });
      const first = storage.kv.list();
      const second = storage.kv.list();
      return attemptAll(
        () => first.next(),
        () => second.map(([key]: string[]) => key).toArray(),
      );
    }),

    "a transaction that is over": onStorage(async (storage) => {
      const ended = await storage.transaction((txn: unknown) => txn);
      return attemptAll(
        () => ended.get("a"),
        () => ended.list({ limit: 0 }),
        () => ended.list({ start: "b", prefix: "a" }),
        () => ended.rollback(),
        () => storage.transaction((txn: any) => txn.deleteAll()),
        () => storage.transaction(() => storage.deleteAll()),
        () =>
          storage.transaction(
            async (txn: any) => (await txn.put("lost", 1), txn.rollback(), txn.rollback(), storage.put("kept", 1)),
          ),
        () =>
          storage.transaction(
            async () => (
              await storage.put("outer", 1),
              storage.transaction(async (txn: any) => (await txn.put("inner", 1), txn.rollback()))
            ),
          ),
        () => storage.sync(),
        () => storage.list(),
      );
    }),

    "the older backend": async ({ env, id }) => {
      const stub = env.OLD.getByName(id);
      return [await (await stub.fetch("https://object/")).json(), await failure(stub.anything())];
    },

    "the older backend's limits": unlikeEmulator(
      ["RangeError", "RangeError", "RangeError", "Error"],
      async ({ env, id }) => (await env.OLD.getByName(id).fetch("https://object/limits")).json(),
    ),

    "storage keeps the input gate shut": race(async ({ storage }) => {
      await storage.put("k", await storage.list());
      await storage.transaction(() => storage.get("k"));
    }),
    "a timer opens it": race(() => scheduler.wait(200)),
    "blockConcurrencyWhile keeps it shut": race((ctx) => ctx.blockConcurrencyWhile(() => scheduler.wait(30))),
    "a transaction keeps it shut": race(({ storage }) => storage.transaction(() => scheduler.wait(30))),

    "what runs around a section": onStorage(async (storage, ctx) => {
      const order: string[] = [];
      const block = (name: string, body?: () => unknown) =>
        ctx.blockConcurrencyWhile(async () => (order.push(name), await body?.(), order.push(`${name} ends`)));
      const timer = scheduler.wait(20).then(() => order.push("earlier timer"));
      const sections = [block("outer", async () => (await scheduler.wait(60), await block("inner"))), block("next")];
      order.push("called");
      await storage.get("k");
      order.push("read");
      await Promise.all([timer, ...sections]);
      // Whether the timer or the second section goes first is left open.
      return [order.slice(0, 6), order.slice(6).toSorted()];
    }),

    async "the constructor's section goes first, and calls keep their order"({ env, id }) {
      const order: unknown[] = [];
      hooks.set(id, {
        construct: (ctx) => ctx.blockConcurrencyWhile(() => scheduler.wait(20).then(() => order.push("loaded"))),
      });
      const stub = env.HOST.getByName(id);
      await Promise.all([1, 2, 3].map((call) => inside(stub, () => order.push(call))));
      return order;
    },

    async "an exception leaves memory, storage and the stub"({ env, id }) {
      const stub = env.HOST.getByName(id);
      const thrown = await failure(
        inside(stub, (ctx, self) => {
          ctx.storage.kv.put("k", (self.k = 1));
          throw new RangeError("refused");
        }),
      );
      return [thrown, await inside(stub, (ctx, self) => [self.k, ctx.storage.kv.get("k")])];
    },

    async "abort resets the object and breaks its stubs"({ env, id }) {
      const [stub, other] = [env.HOST.getByName(id), env.HOST.getByName(id)];
      await inside(other, (ctx, self) => ctx.storage.kv.put("k", (self.k = "confirmed")));
      const aborted = await failure(inside(stub, (ctx) => (ctx.storage.kv.put("k", "lost"), ctx.abort("on purpose"))));
      const later = [await failure(inside(stub, () => 1)), await failure(inside(other, () => 1))];
      return [aborted, later, await inside(env.HOST.getByName(id), (ctx, self) => [self.k, ctx.storage.kv.get("k")])];
    },

    async "a throw in a section or a constructor resets it"({ env, id }) {
      const fail = () => {
        throw new TypeError("broken");
      };
      const inSection = await failure(
        inside(env.HOST.getByName(id), (ctx, self) => ((self.k = 1), ctx.blockConcurrencyWhile(fail).catch(() => {}))),
      );
      hooks.set(id, { construct: fail });
      const inConstructor = await failure(inside(env.HOST.getByName(id), () => 1));
      hooks.delete(id);
      return [inSection, inConstructor, await inside(env.HOST.getByName(id), (_, self) => self.k)];
    },

    async "fetch and reserved names"({ env, id }) {
      hooks.set(id, {
        fetch: async (_, request) =>
          request.method === "PUT" ? 7 : new Response(`${request.url} ${await request.text()}`),
      });
      const stub = env.HOST.getByName(id);
      const text = await (await stub.fetch("https://object/a", { method: "POST", body: "b" })).text();
      return [
        text,
        ...(await Promise.all(
          [stub.fetch("https://object/", { method: "PUT" }), stub.fetch("/a"), stub.alarm(), stub.missing()].map(
            failure,
          ),
        )),
      ];
    },

    async "work goes on after the answer"({ env, id }) {
      const stub = env.HOST.getByName(id);
      await inside(stub, ({ storage }) => void scheduler.wait(10).then(() => storage.put("late", true)));
      await until(() => inside(stub, ({ storage }) => storage.get("late")));
      return "it was written";
    },

    async "an alarm is hidden while it runs, and may set the next"({ env, id }) {
      const seen: unknown[] = [];
      hooks.set(id, {
        async alarm({ storage }, { isRetry, retryCount }) {
          seen.push({ isRetry, retryCount, alarm: await storage.getAlarm() });
          if (seen.length > 1) return;
          await storage.setAlarm(1);
          seen.push(typeof (await storage.getAlarm()));
        },
      });
      const stub = env.HOST.getByName(id);
      await inside(
        stub,
        async ({ storage }) => (await storage.setAlarm(FAR), storage.setAlarm(new Date(Date.now() + 10))),
      );
      await until(() => seen.length === 3);
      return [seen, await inside(stub, ({ storage }) => storage.getAlarm())];
    },

    async "an alarm that throws is retried"({ env, id }) {
      const seen: any[] = [];
      hooks.set(id, {
        alarm(_, info) {
          if (seen.push({ ...info, at: Date.now() }) === 1) throw new Error("not yet");
        },
      });
      await inside(env.HOST.getByName(id), ({ storage }) => storage.setAlarm(1));
      await until(() => seen.length === 2);
      const [first, retry] = seen;
      return [
        retry.isRetry,
        retry.retryCount,
        retry.scheduledTime === first.scheduledTime,
        retry.at - first.at >= 1900,
      ];
    },
  },
});
