import { callee, d1Rows, defineScenario, http, references, sometimes } from "eutaxy/cloudflare";

const orders = d1Rows("DB", "orders");
// A callee's bindings go by its name.
const spends = d1Rows("points/DB", "spends");

export const scenario = (entry: string) =>
  defineScenario({
    name: "two-workers",
    worker: { entry },
    setup: [callee("POINTS", { config: "./points/wrangler.jsonc" })],
    drive: http([{ path: "/redeem", body: { orderId: "ord-1", member: "member-1", reward: "mug" } }]),
    invariants: [
      references("every order is paid for", orders, "id", spends, "order_id"),
      references("points are spent only on an order", spends, "order_id", orders, "id"),
      sometimes("an order is placed", (run) => run.rows(orders).length === 1),
    ],
    bounds: { maxFaultsPerRun: 2 },
  });
