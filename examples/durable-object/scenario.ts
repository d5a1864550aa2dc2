import {
  atMostOncePerKey,
  defineScenario,
  durableObjectRows,
  external,
  fetchCall,
  http,
  implies,
  sometimes,
} from "eutaxy/cloudflare";

const charges = fetchCall("payments");

export const scenario = (entry: string) =>
  defineScenario({
    name: "seat-booking",
    worker: { entry },
    drive: http(
      [
        { path: "/bookings", body: { seat: "A1", customer: "ada" } },
        { path: "/bookings", body: { seat: "A1", customer: "bo" } },
      ],
      { retryOn: "5xx" },
    ),
    externals: [external("payments", "payments.example", { dedupeBy: "Idempotency-Key" })],
    invariants: [
      atMostOncePerKey("a seat is sold once", charges, "args.body.seat"),
      implies(
        "whoever pays holds a seat",
        charges,
        "args.body.customer",
        durableObjectRows("SHOW", "premiere"),
        "value",
      ),
      sometimes("somebody is turned away", (run) => run.events.some((event) => event.response?.status === 409)),
    ],
    bounds: { maxConcurrentInvocations: 2 },
  });
