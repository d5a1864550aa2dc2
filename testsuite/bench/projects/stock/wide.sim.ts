import { defineScenario, durableObjectRows, everyRow, http } from "eutaxy/cloudflare";

const taken = durableObjectRows("SHELF", "a", [{ column: "key", op: "eq", value: "taken" }]);

export default defineScenario({
  drive: http(
    [
      { path: "/shelves/a", body: { orderId: "o1", count: 7 } },
      { path: "/shelves/a", body: { orderId: "o2", count: 6 } },
    ],
    { retries: 4 },
  ),
  invariants: [everyRow("the shelf is never oversold", taken, [{ column: "value", op: "lte", value: 10 }])],
  bounds: { maxFaultsPerRun: 4, maxRedeliveries: 4, maxConcurrentInvocations: 2 },
});
