// Whatever no model claimed. Touching it makes the verdict UNSUPPORTED, so it can never pass quietly.

import { replace } from "../ambient/replace.ts";
import { unsupported } from "../kernel/context.ts";
import { listed, ScenarioError } from "../kernel/errors.ts";
import type { Bound, Platform } from "./platform.ts";

/** Stands for an object of unknown shape. Calling or awaiting any member of it is UNSUPPORTED. */
export function refusingObject(path: string, explain: (path: string) => string, isRoot = true): unknown {
  const refuse = (): never => unsupported(explain(path));
  return new Proxy(isRoot ? {} : function () {}, {
    get(_, name) {
      if (name === "then" || name === "toJSON" || name === Symbol.toPrimitive) return isRoot ? undefined : refuse;
      return typeof name === "string" ? refusingObject(`${path}.${name}`, explain, false) : undefined;
    },
    apply: refuse,
    construct: refuse,
  });
}

function advice({ binding, name }: Bound, method: string): string {
  const script = method === "fetch" ? "{ fetch: [{ status: 200 }] }" : `{ methods: { ${method}: { returns: ... } } }`;
  if (binding.kind === "durable_object") return `scriptedObject("${name}", { methods: { ... } })`;
  if (binding.kind === "workflow") return `callee("${name}", { config: "..." })`;
  const scripted = `service("${name}", ${script})`;
  return binding.kind === "service" ? `${scripted} or callee("${name}", { config: "..." })` : scripted;
}

export function installUnmodelled(platform: Platform): void {
  for (const bound of platform.bindings()) {
    const { worker, binding } = bound;
    const kind = binding.kind === "other" ? binding.section : binding.kind;
    const explain = (path: string): string =>
      `${path} is used, and nothing answers that binding (${kind}). Add ${advice(bound, path.split(".").at(-1)!)} to the scenario's setup.`;
    worker.bind(binding.name, () => refusingObject(`env.${binding.name}`, explain));
  }
  const [stray] = platform.unclaimedSetup;
  if (stray) {
    const names = platform.workers.flatMap(({ prefix, config }) => config.bindings.map(({ name }) => prefix + name));
    const problem = names.includes(stray.binding!)
      ? "is a binding of another kind, or is set up twice"
      : `is not among the bindings: ${listed(names)}`;
    throw new ScenarioError(`${stray.setup}("${stray.binding}", ...): "${stray.binding}" ${problem}`);
  }
}

/** Globals that would reach a real network. A model that comes later in the registry may replace them. */
export function refuseUnmodelledGlobals(): void {
  const explain = (path: string): string => `${path} is not modelled.`;
  replace(globalThis, "EventSource", refusingObject("EventSource", explain, false));
  replace(globalThis, "WebSocket", new Proxy(WebSocket, { construct: () => unsupported(explain("new WebSocket()")) }));
  if ("navigator" in globalThis)
    replace(navigator, "sendBeacon", refusingObject("navigator.sendBeacon", explain, false));
}
