import { createHmac } from "node:crypto";
import { d1Rows, defineScenario, http, httpResponse, implies, secret, sometimes } from "eutaxy/cloudflare";

const SECRET = "not-a-real-secret";
const cards = d1Rows("DB", "gift_cards");

function orderPaid(id: string, orderId: string, cents: number) {
  const body = JSON.stringify({ id, orderId, cents });
  return {
    path: "/paid",
    body,
    headers: { "X-Signature": createHmac("sha256", SECRET).update(body).digest("base64") },
  };
}

export const scenario = (entry: string) =>
  defineScenario({
    name: "webhook",
    worker: { entry },
    setup: [secret("WEBHOOK_SECRET", SECRET)],
    drive: http([orderPaid("evt_1", "ord_1", 2500), orderPaid("evt_2", "ord_2", 5000)], { delaysMs: [30_000] }),
    invariants: [
      implies(
        "an accepted order has its gift card",
        httpResponse("/paid", { ok: true }),
        "result.body.orderId",
        cards,
        "order_id",
      ),
      sometimes("both cards are issued", (run) => run.rows(cards).length === 2),
    ],
    bounds: { maxFaultsPerRun: 2 },
  });
