import { defineScenario, durableObjectRows, invariant, rpc, sometimes, type Run } from "eutaxy/cloudflare";

const names = (run: Run): string[] =>
  run.rows(durableObjectRows("REGISTER", "names")).find((row) => row.key === "names")?.value ?? [];

export default defineScenario({
  drive: rpc(
    [
      { method: "enrol", args: ["ada"] },
      { method: "enrol", args: ["bo"] },
    ],
    { retries: 1 },
  ),
  invariants: [
    invariant("nobody's enrolment is lost", (run) =>
      run.events.every((event) => !event.response?.ok || names(run).includes(event.body[0])),
    ),
    sometimes("both enrol", (run) => names(run).length === 2),
  ],
  bounds: { maxConcurrentInvocations: 2 },
});
