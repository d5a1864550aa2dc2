import { defineScenario, external, invariant, rpc, service, sometimes, workflowRows } from "eutaxy/cloudflare";

const hotel = external("hotel", "hotel.example", {
  state: { held: [] as string[], cancelled: [] as string[] },
  handle({ method, path }, state) {
    if (method === "DELETE") state.cancelled.push(path);
    else state.held.push(path);
    return { body: { confirmation: path } };
  },
});

export const scenario = (entry: string) =>
  defineScenario({
    name: "trip-saga",
    worker: { entry },
    setup: [service("PAYMENTS", { methods: { charge: { returns: { approved: false } } } })],
    externals: [hotel],
    drive: rpc([{ method: "book", args: ["trip-1"] }], { retries: 2 }),
    invariants: [
      invariant("a trip that failed holds no room", (run) => {
        const { held, cancelled } = run.external("hotel");
        return held.every((room: string) => cancelled.includes(room));
      }),
      sometimes("the card is declined", (run) =>
        run.rows(workflowRows("BOOKING")).some((row) => row.error?.message === "card declined"),
      ),
    ],
  });
