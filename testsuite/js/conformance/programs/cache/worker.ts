import { attemptAll, serve, unlikeEmulator } from "../../serve.ts";

const KEPT = { "cache-control": "max-age=3600" };
const MODIFIED = "Wed, 01 Jan 2025 00:00:00 GMT";

/** The emulator adds the time. */
async function seen(pending: Promise<Response | undefined>) {
  const response = await pending;
  if (!response) return response;
  const headers = [...response.headers].filter(([name]) => name !== "age" && name !== "date");
  return { status: response.status, headers, text: await response.text() };
}

async function isKept(url: string, init: ResponseInit) {
  await caches.default.put(url, new Response("body", init));
  return (await caches.default.match(url)) !== undefined;
}

export default serve({
  surface: { CacheStorage: () => caches, Cache: () => caches.default },

  programs: {
    "what is kept"({ id }) {
      const controls = [
        "max-age=60",
        "s-maxage=60, max-age=0",
        "max-age=0",
        "no-store",
        "no-cache, max-age=60",
        "private, max-age=60",
      ];
      const inits: ResponseInit[] = [
        ...controls.map((control) => ({ headers: { "cache-control": control } })),
        { headers: { ...KEPT, "set-cookie": "a=1" } },
        { headers: { "cache-control": "max-age=60, private=set-cookie", "set-cookie": "a=1" } },
        { headers: { expires: "Fri, 01 Jan 2100 00:00:00 GMT" } },
        { headers: { expires: MODIFIED } },
        { status: 404, headers: KEPT },
        { status: 500 },
        { status: 206, headers: KEPT },
        { headers: { ...KEPT, vary: "*" } },
      ];
      return attemptAll(...inits.map((init, index) => () => isKept(`https://example.com/${id}/${index}`, init)));
    },

    async "keys and methods"({ id }) {
      const cache = caches.default;
      const url = `https://example.com/${id}?q=1`;
      const post = new Request(url, { method: "POST" });
      const response = new Response("body", { headers: KEPT });
      await cache.put(new URL(url), response);
      return attemptAll(
        () => response.bodyUsed,
        () => seen(cache.match(new Request(url))),
        () => seen(cache.match(`${url}&r=2`)),
        () => seen(cache.match(post)),
        () => seen(cache.match(post, { ignoreMethod: true })),
        async () => seen((await caches.open("other")).match(url)),
        () => cache.put(post, new Response("body")),
        () => cache.put(url, response),
        () => cache.match("just-a-key"),
        () => cache.delete(post),
        () => cache.delete(url),
        () => cache.delete(url),
      );
    },

    async "conditional and partial lookups"({ id }) {
      const url = `https://example.com/${id}`;
      await caches.default.put(
        url,
        new Response("0123456789", { headers: { ...KEPT, etag: '"v1"', "last-modified": MODIFIED } }),
      );
      const lookups: Record<string, string>[] = [
        ...['"v1"', 'W/"v1"', '"v0", "v1"', '"v2"', "*"].map((etag) => ({ "if-none-match": etag })),
        ...[MODIFIED, "Tue, 31 Dec 2024 00:00:00 GMT"].map((date) => ({ "if-modified-since": date })),
        ...["bytes=2-4", "bytes=-3", "bytes=20-"].map((range) => ({ range })),
      ];
      return attemptAll(
        ...lookups.map((headers) => async () => {
          const response = (await caches.default.match(new Request(url, { headers })))!;
          return [response.status, response.headers.get("content-range"), await response.text()];
        }),
      );
    },

    "a response that gives no lifetime": unlikeEmulator(true, ({ id }) => isKept(`https://example.com/${id}`, {})),
  },

  async sequence({ id, random }) {
    const all = [caches.default, await caches.open("named")];
    const url = () => `https://example.com/${id}/${random.pick(["a", "a?x=1", "b"])}`;
    const headers = () =>
      random.pick<Record<string, string>>([KEPT, KEPT, { ...KEPT, "x-note": "n" }, { "cache-control": "no-store" }]);
    return random.run(15, {
      put: () =>
        random
          .pick(all)
          .put(
            url(),
            new Response(random.pick(["", "one", "two"]), { status: random.pick([200, 404]), headers: headers() }),
          ),
      match: () => seen(random.pick(all).match(url())),
      delete: () => random.pick(all).delete(url()),
    });
  },
});
