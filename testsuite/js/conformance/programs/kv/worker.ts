import { attempt, attemptAll, serve } from "../../serve.ts";

const KEYS = ["a", "a/1", "a/2", "b", "é", "\uffff", "😀", "a b", "A", "%41"];
const VALUES = ["", "text", '{"n":1}', "[1,2]", "null", "naïve", "\ufeffmarked"];
const FAR = 2_100_000_000;
const LONG = "k".repeat(513);

/** A cursor is opaque. */
async function pages(kv: KVNamespace, options: KVNamespaceListOptions) {
  const all = [];
  for (let cursor: string | undefined; ;) {
    const page = await kv.list({ ...options, cursor });
    all.push({ ...page, cursor: "cursor" in page });
    if (page.list_complete) return all;
    cursor = page.cursor;
  }
}

export default serve<{ KV: any }>({
  surface: { KVNamespace: ({ env }) => env.KV },

  programs: {
    async "each type of value"({ env: { KV }, id }) {
      const bytes = new Uint8Array([0, 1, 255, 65]);
      const values = [
        "text",
        bytes.buffer,
        bytes.subarray(1, 3),
        new DataView(bytes.buffer, 3),
        new Blob(["streamed"]).stream(),
      ];
      const others = [7, true, null, undefined, { n: 1 }, [1], new Blob(["x"]), new Date(0)];
      return attemptAll(
        ...[...values, ...others].map((value) => async () => (await KV.put(id, value), KV.get(id, "arrayBuffer"))),
      );
    },

    async "each type of read"({ env: { KV }, id }) {
      await KV.put(id, '{"n":1}', { metadata: { at: new Date(0), gone: undefined } });
      await KV.put(`${id}text`, "not json");
      return attemptAll(
        () => KV.get(id),
        () => KV.get(id, { type: "json", cacheTtl: 30 }),
        async () => new Response(await KV.get(id, "stream")).text(),
        () => KV.getWithMetadata(id, "json"),
        () => KV.getWithMetadata(`${id}text`),
        () => KV.getWithMetadata(`${id}none`),
        () => KV.get(`${id}text`, "json"),
        () => KV.get(id, "blob"),
        () => KV.get(`${id}none`, "blob"),
        () => KV.get(id, { cacheTtl: 29 }),
      );
    },

    async "a value is copied when it is put"({ env: { KV }, id }) {
      const bytes = new Uint8Array([1, 2]);
      await KV.put(id, bytes);
      bytes[0] = 9;
      new Uint8Array(await KV.get(id, "arrayBuffer"))[1] = 9;
      return KV.get(id, "arrayBuffer");
    },

    async "a byte order mark"({ env: { KV }, id }) {
      await KV.put(id, "\ufeff[1]");
      return attemptAll(
        () => KV.get(id),
        () => KV.get(id, "json"),
        () => KV.get([id]),
        () => KV.get([id], "json"),
      );
    },

    "bad keys": ({ env: { KV } }) =>
      attemptAll(
        ...["", ".", "..", LONG, "é".repeat(257), undefined, 5].flatMap((key) => [
          () => KV.get(key),
          () => KV.put(key, "v"),
          () => KV.delete(key),
        ]),
        () => KV.list({ prefix: LONG }),
      ),

    "bad options": ({ env: { KV }, id }) =>
      attemptAll(
        ...[59, 0, -1, 60.5, NaN, "120", null, 2 ** 31].map(
          (expirationTtl) => () => KV.put(id, "v", { expirationTtl }),
        ),
        ...[1000, FAR * 1000].map((expiration) => () => KV.put(id, "v", { expiration })),
        () => KV.put(id, "v", { metadata: "m".repeat(1023) }),
        () => KV.put(id, "v", { metadata: "m".repeat(1022) }),
        ...[1001, 0, -1].map((limit) => () => KV.list({ prefix: `${id}none`, limit })),
      ),

    async "several keys at once"({ env: { KV }, id }) {
      await KV.put(`${id}1`, "[1]", { metadata: "one" });
      await KV.put(`${id}2`, "two");
      const keys = [`${id}2`, `${id}3`, `${id}1`];
      return attemptAll(
        () => KV.get(keys),
        () => KV.get([`${id}1`], "json"),
        () => KV.getWithMetadata(keys),
        () => KV.get(keys, "json"),
        () => KV.get(keys, "stream"),
        () => KV.get([]),
        () => KV.get(Array.from({ length: 101 }, (_, n) => `${id}${n}`)),
        () => KV.get([""]),
        () => KV.get([LONG]),
        () => KV.get(keys, { cacheTtl: 5 }),
      );
    },

    async "a time to live becomes an expiration"({ env: { KV }, id }) {
      const before = Math.floor(Date.now() / 1000);
      await KV.put(id, "v", { expirationTtl: 86_400, expiration: FAR });
      const [{ expiration }] = (await KV.list({ prefix: id })).keys;
      return Math.floor((expiration - before) / 3600);
    },
  },

  sequence({ env: { KV }, id, random }) {
    const key = () => `${id}/${random.pick(KEYS)}`;
    const options = () =>
      random.pick([
        undefined,
        { metadata: { n: random.below(3) } },
        { expiration: FAR },
        { metadata: null },
        { metadata: 0 },
      ]);
    const put = () => KV.put(key(), random.pick(VALUES), options());
    return random.run(20, {
      put,
      putAgain: put,
      delete: () => KV.delete(key()),
      get: () => attempt(() => KV.get(key(), random.pick(["text", "json", "arrayBuffer"]))),
      getWithMetadata: () => KV.getWithMetadata(key()),
      getMany: () => KV.getWithMetadata([key(), key()]),
      list: () =>
        pages(KV, { prefix: `${id}/${random.pick(["", "", "a", "a/"])}`, limit: random.pick([1, 2, undefined]) }),
    });
  },
});
