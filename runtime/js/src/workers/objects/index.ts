// Durable Objects: one model for each class that a running Worker owns, and scripts for the rest.

import type { Storage } from "../../generated/wrangler.ts";
import type { Bound, Platform } from "../platform.ts";
import { scriptedEndpoint } from "../rpc/scripted.ts";
import { calleeOf } from "../services/index.ts";
import type { Worker } from "../worker.ts";
import { Connection } from "./connection.ts";
import { Ids } from "./ids.ts";
import { ObjectModel } from "./model.ts";
import { DurableObjectNamespace } from "./namespace.ts";

type ObjectBinding = Bound<"durable_object">;

export function installObjects(platform: Platform): void {
  for (const bound of platform.bindings("durable_object")) installScript(platform, bound);
  const byOwner = Map.groupBy(platform.bindings("durable_object"), ({ worker, binding, name }) =>
    binding.scriptName === null ? worker : calleeOf(platform, name, binding.scriptName)?.worker,
  );
  for (const owner of platform.workers) {
    const byClass = Map.groupBy(byOwner.get(owner) ?? [], ({ binding }) => binding.className);
    const { durableClasses } = owner.config;
    for (const className of new Set([...byClass.keys(), ...Object.keys(durableClasses)])) {
      const bindings = byClass.get(className) ?? [];
      installClass(platform, owner, className, durableClasses[className] ?? bindings[0]!.binding.storage, bindings);
    }
  }
}

function installClass(
  platform: Platform,
  owner: Worker,
  className: string,
  storage: Storage,
  bindings: readonly ObjectBinding[],
): void {
  const names = bindings.length > 0 ? bindings.map(({ name }) => name) : [`${owner.prefix}exports.${className}`];
  const model = platform.add(new ObjectModel(platform, owner, className, storage === "sqlite", names));
  const namespace = (target: string): DurableObjectNamespace =>
    new DurableObjectNamespace(model.ids, (id, label) => new Connection(model, target, id, label));
  for (const { worker, binding, name } of bindings) {
    const target = `DO:${name}`;
    worker.bind(binding.name, () => namespace(target));
  }
  owner.loopbacks.push((name) => (name === className ? namespace(model.target) : undefined));
}

function installScript(platform: Platform, { worker, binding, name }: ObjectBinding): void {
  const [setup] = platform.setup("scriptedObject", name);
  if (!setup) return;
  const target = `DO:${name}`;
  const ids = new Ids(name);
  const assumptions = [`Every object of ${name} answers as its script says, and acts on every call that reaches it.`];
  platform.add({ targets: [target], assumptions, reset: () => ids.trim() });
  const connect = (_id: unknown, object: string) => ({
    ...scriptedEndpoint(target, setup.script, `scriptedObject("${name}")`, { object }),
    lane: {},
    isActor: true,
  });
  worker.bind(binding.name, () => new DurableObjectNamespace(ids, connect));
}
