import { defineAwsScenario, dynamoRows, dynamoTable, everyRow, sqs } from "eutaxy/aws";

export const scenario = (entry: string) =>
  defineAwsScenario({
    name: "sdk-retry",
    worker: { entry },
    drive: sqs("views", [{ body: { viewId: "v1", page: "/pricing" } }]),
    setup: [dynamoTable("pages", { partitionKey: "page", items: [{ page: "/pricing", total: 41 }] })],
    invariants: [everyRow("a view counts once", dynamoRows("pages"), [{ column: "total", op: "eq", value: 42 }])],
    bounds: { faults: ["ambiguous"] },
  });
