import { defineScenario, http, invariant, r2Bucket, r2Rows, sometimes, type Run } from "eutaxy/cloudflare";

const listed = (run: Run): string[] =>
  JSON.parse(run.rows(r2Rows("PHOTOS")).find((row) => row.key === "trip/manifest.json")!.text);

export const scenario = (entry: string) =>
  defineScenario({
    name: "manifest-swap",
    worker: { entry },
    setup: [r2Bucket("PHOTOS", { "trip/manifest.json": "[]" })],
    drive: http(
      ["a.jpg", "b.jpg"].map((name) => ({ id: name, method: "PUT", path: `/albums/trip/${name}`, body: "pixels" })),
    ),
    invariants: [
      invariant("an accepted photo is in the manifest", (run) =>
        run.events.every(({ id, response }) => !response?.ok || listed(run).includes(id)),
      ),
      sometimes("both are listed", (run) => listed(run).length === 2),
    ],
    bounds: { maxConcurrentInvocations: 2 },
  });
