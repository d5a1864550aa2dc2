import {
  defineScenario,
  durableObject,
  durableObjectRows,
  everyRow,
  http,
  invariant,
  objectCall,
  scriptedObject,
  sometimes,
} from "eutaxy/cloudflare";

export default defineScenario({
  drive: http([
    { path: "/", body: "pen" },
    { path: "/", body: "ink" },
  ]),
  setup: [
    durableObject("CART", { c1: { items: ["cap"] } }),
    scriptedObject("FRAUD", { methods: { score: { returns: 0.1 } } }),
  ],
  invariants: [
    invariant("the cart has what was added", (run) => {
      const items: string[] = run.rows(durableObjectRows("CART", "c1"))[0]!.value;
      return run.events.every((event) => event.outcome !== "done" || items.includes(event.body));
    }),
    everyRow("an item is checked first", durableObjectRows("AUDIT", "log"), [
      { column: "value.0", op: "eq", value: "checked" },
    ]),
    sometimes("the audit is complete", (run) => run.effects(objectCall("AUDIT", "append", "log")).length === 4),
  ],
  bounds: { maxConcurrentInvocations: 2, maxFaultsPerRun: 2 },
});
