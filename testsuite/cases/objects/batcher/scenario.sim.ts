import { atLeastOncePerMessage, atMostOncePerKey, defineScenario, external, fetchCall, http } from "eutaxy/cloudflare";

// The second arrives just as the first one's alarm is due.
const drive = http([
  { path: "/", body: { id: "a" } },
  { path: "/", body: { id: "b" }, atMs: 5001 },
]);

export default defineScenario({
  drive,
  externals: [external("mail", "mail.example", { dedupeBy: "Idempotency-Key" })],
  invariants: [
    atLeastOncePerMessage("every item is sent", drive, fetchCall("mail"), "args.body.id", "id"),
    atMostOncePerKey("no item is sent twice", fetchCall("mail"), "args.body.id"),
  ],
  bounds: { maxFaultsPerRun: 2 },
});
