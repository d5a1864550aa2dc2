import { cron, d1Rows, defineScenario, everyRow, sometimes, unique, workflowRows } from "eutaxy/cloudflare";

export const scenario = (entry: string) =>
  defineScenario({
    name: "step-overlap",
    worker: { entry },
    drive: cron("0 6 1 * *", { retries: 1 }),
    invariants: [
      unique("a customer gets one invoice", d1Rows("DB", "invoices"), "customer"),
      everyRow("every instance completes", workflowRows("BILLING"), [
        { column: "status", op: "eq", value: "complete" },
      ]),
      sometimes("both are invoiced", (run) => run.rows(d1Rows("DB", "invoices")).length === 2),
    ],
  });
