import { attempt, attemptAll, serve, unlikeEmulator } from "../../serve.ts";

const KEYS = ["a", "a/1", "a/2", "a/b/1", "b/", "é", "\uffff", "😀"];
const VALUES = ["", "one", "0123456789", "naïve"];
const ETAGS = ["f97c5d29941bfb1b2fdab0874906ab82", "d41d8cd98f00b204e9800998ecf8427e", "*"];
const PAST = new Date(0);
const FUTURE = new Date(4e12);
const PART = 5 * 2 ** 20;

/** All but what differs from one write to the next, and the storage class, which the emulator leaves empty. */
async function seen(pending: any) {
  const object = await pending;
  if (!object) return object;
  const { version, uploaded, storageClass: _, checksums, ...fields } = object;
  const text = "body" in object ? await object.text() : undefined;
  return {
    ...fields,
    text,
    checksums: JSON.stringify(checksums),
    version: version.length,
    uploaded: uploaded instanceof Date,
  };
}

const BAD_RANGE = new Error("get: The requested range is not satisfiable (10039)");

/** The emulator fails without a cause on a range that has a length and starts at the object's end. */
function asInProduction(error: Error): never {
  throw error.message === "get: Unspecified error (0)" ? BAD_RANGE : error;
}

async function pages(bucket: R2Bucket, options: R2ListOptions) {
  const all = [];
  for (let cursor: string | undefined; ;) {
    const page = await bucket.list({ ...options, cursor });
    all.push({ ...page, objects: await Promise.all(page.objects.map(seen)), cursor: "cursor" in page });
    if (!page.truncated) return all;
    cursor = page.cursor;
  }
}

export default serve<{ R2: any }>({
  surface: {
    R2Bucket: ({ env }) => env.R2,
    R2Object: ({ env, id }) => env.R2.put(id, "v"),
    R2ObjectBody: async ({ env, id }) => (await env.R2.put(id, "v"), env.R2.get(id)),
    R2Checksums: async ({ env, id }) => (await env.R2.put(id, "v")).checksums,
    R2MultipartUpload: ({ env, id }) => env.R2.createMultipartUpload(id),
  },

  programs: {
    "each type of value"({ env: { R2 }, id }) {
      const fixed = new FixedLengthStream(2);
      void new Blob(["ab"]).stream().pipeTo(fixed.writable);
      const unsized = new ReadableStream({
        start: (controller) => (controller.enqueue(new Uint8Array(1)), controller.close()),
      });
      const values = [
        "text",
        null,
        undefined,
        new Uint8Array([65, 66, 67]).subarray(1),
        new Blob(["blob"]),
        new Response("body").body,
        fixed.readable,
      ];
      return attemptAll(
        ...[...values, unsized, new TransformStream().readable, { n: 1 }, 5].map(
          (value) => async () => (await R2.put(id, value), seen(R2.get(id))),
        ),
      );
    },

    async "reading a body"({ env: { R2 }, id }) {
      await R2.put(id, '{"n":1}', { httpMetadata: { contentType: "application/json" } });
      const used = await R2.get(id);
      return attemptAll(
        async () => (await R2.get(id)).json(),
        async () => (await R2.get(id)).bytes(),
        async () => (await R2.get(id)).arrayBuffer(),
        async () => (await (await R2.get(id)).blob()).type,
        async () => seen(R2.put(`${id}copy`, (await R2.get(id)).body)),
        async () => [used.bodyUsed, await new Response(used.body).text(), used.bodyUsed],
        () => used.text(),
      );
    },

    async metadata({ env: { R2 }, id }) {
      const given = new Headers({
        "content-type": "text/plain",
        "cache-control": "no-cache",
        expires: FUTURE.toUTCString(),
        "x-other": "1",
      });
      const written = new Headers();
      (await R2.put(id, "v", { httpMetadata: given, customMetadata: { n: 1, é: "ü" } })).writeHttpMetadata(written);
      return attemptAll(
        () => written,
        () => seen(R2.head(id)),
        () => pages(R2, { prefix: id }),
        () => pages(R2, { prefix: id, include: ["customMetadata"] }),
        () => pages(R2, { prefix: id, include: ["httpMetadata"] }),
        () => R2.put(id, "v", { customMetadata: { big: "m".repeat(9000) } }),
      );
    },

    async checksums({ env: { R2 }, id }) {
      const sha256 = await crypto.subtle.digest("SHA-256", new TextEncoder().encode("one"));
      const options = [
        { md5: ETAGS[0] },
        { sha256 },
        { md5: ETAGS[1] },
        { sha1: "ab" },
        { sha512: sha256 },
        { md5: ETAGS[0], sha256 },
      ];
      return attemptAll(
        ...options.map((option) => () => seen(R2.put(id, "one", option))),
        async () => (await R2.head(id)).checksums.md5,
      );
    },

    async ranges({ env: { R2 }, id }) {
      await R2.put(id, "0123456789");
      const ranges = [
        {},
        { offset: 10 },
        { offset: 11 },
        { offset: -1 },
        { offset: 0.5 },
        { length: 0 },
        { length: -1 },
        { length: 1.5 },
        { suffix: 0 },
        { suffix: -1 },
        { suffix: 1, offset: 1 },
        { suffix: 1, length: 1 },
      ];
      const headers = [
        "bytes=2-4",
        "bytes=7-",
        "bytes=-3",
        "bytes=-30",
        "bytes=5-99",
        "bytes=20-",
        "bytes=4-2",
        "bytes=0-1,3-4",
        "items=1-2",
      ];
      return attemptAll(
        ...[...ranges, new Headers(), ...headers.map((range) => new Headers({ range }))].map(
          (range) => () => seen(R2.get(id, { range })),
        ),
      );
    },

    async "conditions as headers"({ env: { R2 }, id }) {
      await R2.put(id, "one");
      const etags = [`"${ETAGS[0]}"`, `W/"${ETAGS[0]}"`, `"x", "${ETAGS[0]}"`, '"x"', "*", "bare"];
      const conditions = [
        ...etags.flatMap((etag) => [new Headers({ "if-match": etag }), new Headers({ "if-none-match": etag })]),
        ...[PAST, FUTURE].flatMap((date) => [
          new Headers({ "if-modified-since": date.toUTCString() }),
          new Headers({ "if-unmodified-since": date.toUTCString() }),
        ]),
        { etagMatches: `"${ETAGS[0]}"` },
        { etagMatches: undefined },
        { etagMatches: null },
        { etagMatches: "" },
      ];
      return attemptAll(...conditions.map((onlyIf) => async () => "body" in (await R2.get(id, { onlyIf }))));
    },

    "bad arguments": ({ env: { R2 }, id }) =>
      attemptAll(
        ...["head", "get", "delete", "createMultipartUpload"].map((method) => () => R2[method]("k".repeat(1025))),
        () => R2.put("k".repeat(1025), "v"),
        () => R2.delete([]),
        ...[{ limit: 0 }, { limit: 1001 }, { include: ["etag"] }, { cursor: null }, { delimiter: 1 }].map(
          (options) => () => R2.list({ prefix: id, ...options }),
        ),
      ),

    async "a multipart upload"({ env: { R2 }, id }) {
      const upload = await R2.createMultipartUpload(id, { customMetadata: { n: "1" } });
      const resumed = R2.resumeMultipartUpload(upload.key, upload.uploadId);
      const first = await upload.uploadPart(1, new Uint8Array(PART).fill(65));
      const second = await resumed.uploadPart(2, "tail");
      const third = await resumed.uploadPart(3, "more");
      return attemptAll(
        () => R2.head(id),
        () => upload.uploadPart(0, "v"),
        () => upload.complete([first, { ...second, etag: "wrong" }]),
        () => upload.complete([first, first]),
        () => upload.complete([first, second, third]),
        () => seen(upload.complete([first, second])),
        () => seen(R2.get(id, { range: { suffix: 6 } })),
        () => upload.complete([first, second]),
        () => upload.uploadPart(4, "v"),
        () => upload.abort(),
      );
    },

    async "an upload that is aborted or unknown"({ env: { R2 }, id }) {
      const upload = await R2.createMultipartUpload(id);
      const part = await upload.uploadPart(1, "v");
      return attemptAll(
        () => upload.abort(),
        () => upload.abort(),
        () => upload.complete([part]),
        () => R2.resumeMultipartUpload(id, "none").uploadPart(1, "v"),
      );
    },

    "completing an unknown upload": unlikeEmulator(
      { threw: new Error("completeMultipartUpload: The specified multipart upload does not exist. (10024)") },
      ({ env: { R2 }, id }) => attempt(() => R2.resumeMultipartUpload(id, "none").complete([])),
    ),

    "a range that starts at the end": unlikeEmulator({ threw: BAD_RANGE }, async ({ env: { R2 }, id }) => {
      await R2.put(id, "one");
      return attempt(() => R2.get(id, { range: { offset: 3, length: 1 } }));
    }),

    "the storage class": unlikeEmulator(
      "Standard",
      async ({ env: { R2 }, id }) => (await R2.put(id, "v")).storageClass,
    ),
  },

  sequence({ env: { R2 }, id, random }) {
    const key = () => `${id}/${random.pick(KEYS)}`;
    const sometimes = <T>(options: T[]) => (random.below(3) === 0 ? random.pick(options) : undefined);
    const onlyIf = () => ({
      etagMatches: sometimes(ETAGS),
      etagDoesNotMatch: sometimes(ETAGS),
      uploadedBefore: sometimes([PAST, FUTURE]),
      uploadedAfter: sometimes([PAST, FUTURE]),
    });
    const range = () =>
      random.pick([
        { offset: random.below(5), length: random.below(12) },
        { suffix: random.below(12) },
        { offset: random.below(5) },
      ]);
    const put = () => seen(R2.put(key(), random.pick(VALUES), { customMetadata: sometimes([{ n: "1" }]) }));
    return random.run(20, {
      put,
      putAgain: put,
      putIf: () => seen(R2.put(key(), random.pick(VALUES), { onlyIf: onlyIf() })),
      head: () => seen(R2.head(key())),
      getIf: () => seen(R2.get(key(), { onlyIf: onlyIf() })),
      getRange: () => seen(R2.get(key(), { range: range() }).catch(asInProduction)),
      delete: () => R2.delete(random.pick([key(), [key(), key()]])),
      list: () =>
        pages(R2, {
          prefix: `${id}/${random.pick(["", "", "a", "a/"])}`,
          limit: random.pick([1, 2, undefined]),
          delimiter: random.pick(["/", "/b", undefined]),
          startAfter: sometimes([key()]),
          include: sometimes([["customMetadata" as const]]),
        }),
    });
  },
});
