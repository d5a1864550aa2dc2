// Workflows: one for each name, whichever Workers bind it.

import { ScenarioError } from "../../kernel/errors.ts";
import type { Platform } from "../platform.ts";
import { calleeOf } from "../services/index.ts";
import type { Worker } from "../worker.ts";
import { Workflow } from "./binding.ts";
import type { Definition } from "./instance.ts";
import { WorkflowModel } from "./model.ts";

/** A binding, in the `env` of `holder` under `key`. */
type Declared = Definition & { readonly binding: string; readonly holder: Worker; readonly key: string };

/** Those of the configs and of the setup, which outranks them. One whose Worker does not run is left out. */
function declarations(platform: Platform): Declared[] {
  const declared = new Map<string, Declared>();
  for (const { worker: holder, binding, name } of platform.bindings("workflow")) {
    const { scriptName, className, workflowName } = binding;
    const worker = scriptName === null ? holder : calleeOf(platform, name, scriptName)?.worker;
    if (worker) declared.set(name, { worker, className, workflowName, binding: name, holder, key: binding.name });
  }
  for (const { binding, className, name } of platform.setup("workflow")) {
    const { worker, key } = platform.locate(binding);
    if (worker.config.bindings.some((other) => other.name === key && other.kind !== "workflow")) {
      throw new ScenarioError(`workflow("${binding}", ...): "${binding}" is a binding of another kind`);
    }
    const workflowName = name ?? declared.get(binding)?.workflowName ?? binding;
    declared.set(binding, { worker, className, workflowName, binding, holder: worker, key });
  }
  return [...declared.values()];
}

export function installWorkflows(platform: Platform): void {
  for (const group of Map.groupBy(declarations(platform), ({ workflowName }) => workflowName).values()) {
    const definition = group[0]!;
    const model = platform.add(
      new WorkflowModel(
        group.map(({ binding }) => `Workflow:${binding}`),
        definition,
      ),
    );
    for (const { holder, key, binding } of group) holder.bind(key, () => new Workflow(model, binding));
    const own = (group.find(({ holder }) => holder === definition.worker) ?? definition).binding;
    definition.worker.loopbacks.push((name) => (name === definition.className ? new Workflow(model, own) : undefined));
  }
}
