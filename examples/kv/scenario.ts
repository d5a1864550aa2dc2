import { defineScenario, http, invariant, kvRows, sometimes, type Run } from "eutaxy/cloudflare";

const saved = (run: Run): string[] => run.rows(kvRows("BOOKMARKS")).flatMap((row) => row.json);

export const scenario = (entry: string) =>
  defineScenario({
    name: "kv",
    worker: { entry },
    drive: http([
      { path: "/users/user-1", body: { url: "https://example.com/first" } },
      { path: "/users/user-1", body: { url: "https://example.com/second" }, atMs: 10_000 },
    ]),
    invariants: [
      invariant("a saved bookmark is kept", (run) => {
        const lost = run.events.find((event) => event.response?.ok && !saved(run).includes(event.body.url));
        return lost ? `${lost.body.url} is gone` : true;
      }),
      sometimes("both are saved", (run) => saved(run).length === 2),
    ],
  });
