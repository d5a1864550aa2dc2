// Service bindings, to a Worker that really runs or to a script, and `ctx.exports`.

import type { Invocation } from "../../kernel/invocation.ts";
import type { Model } from "../../kernel/model.ts";
import { ScenarioError } from "../../kernel/errors.ts";
import type { Platform } from "../platform.ts";
import type { Endpoint } from "../rpc/calls.ts";
import { lostConnection, scriptedEndpoint } from "../rpc/scripted.ts";
import { entrypointStub } from "../rpc/stubs.ts";
import { cloneValue } from "../rpc/values.ts";
import type { Entrypoint, Worker } from "../worker.ts";
import { receiverFor } from "./entrypoints.ts";

const MAX_CALL_DEPTH = 32;
/** The kinds of binding for which `service` may stand in. */
const SCRIPTABLE = new Set(["service", "other", "rate_limit", "workflow"]);

const depths = new WeakMap<Invocation, number>();

function stateless(target: string, assumption: string): Model {
  return { targets: [target], assumptions: [assumption], reset() {} };
}

function workerEndpoint(target: string, worker: Worker, entrypoint: Entrypoint): Endpoint {
  return {
    target,
    transient: lostConnection,
    lost: lostConnection,
    accept(incoming) {
      const { run, caller, op } = incoming;
      const depth = (depths.get(caller) ?? 1) + 1;
      if (depth > MAX_CALL_DEPTH) {
        return incoming.fail(
          new Error("Subrequest depth limit exceeded. This request recursed through Workers too many times."),
        );
      }
      const host = worker.invoke(run, { name: caller.name, thread: caller.thread });
      depths.set(host, depth);
      incoming.serve(host, () => receiverFor(host, { name: entrypoint.name, props: cloneValue(entrypoint.props) }, op));
    },
  };
}

/** It goes before the models, so that a script outranks them. */
export function installScripts(platform: Platform): void {
  for (const { worker, binding, name } of platform.bindings()) {
    if (!SCRIPTABLE.has(binding.kind)) continue;
    const [setup, ...others] = platform.setup("service", name);
    if (!setup) continue;
    if (others.length > 0) throw new ScenarioError(`service("${name}", ...) is in the setup twice`);
    const target = `Service:${name}`;
    platform.add(stateless(target, `${name} answers as its script says, and acts on every call that reaches it.`));
    const endpoint = {
      ...scriptedEndpoint(target, setup.script, `service("${name}")`),
      takesAnything: binding.kind !== "service",
    };
    worker.bind(binding.name, () => entrypointStub(endpoint));
  }
}

/** The Worker behind a binding: the one that a `callee` names, or else one of that name that runs already. */
export function calleeOf(
  platform: Platform,
  name: string,
  service: string,
): { worker: Worker; entrypoint?: string } | undefined {
  const [setup, ...others] = platform.setup("callee", name);
  if (others.length > 0) throw new ScenarioError(`callee("${name}", ...) is in the setup twice`);
  const worker = setup ? platform.workerOf(setup) : platform.workers.find((candidate) => candidate.name === service);
  return worker && { worker, entrypoint: setup?.worker.entrypoint };
}

/** `ctx.exports.X` is a stub, and also a function that makes one with other `props`. */
function loopback(worker: Worker, name: string): object {
  const target = `Service:${worker.prefix}exports.${name}`;
  const withProps = (options?: { props?: unknown }): object =>
    entrypointStub(workerEndpoint(target, worker, { name, props: cloneValue(options?.props) }));
  for (const key of Reflect.ownKeys(withProps)) Reflect.deleteProperty(withProps, key);
  return entrypointStub(workerEndpoint(target, worker, { name }), Object.setPrototypeOf(withProps, null));
}

/** It goes after the models that have exports of their own, since it takes all that are left. */
export function installServices(platform: Platform): void {
  for (const { worker, binding, name } of platform.bindings("service")) {
    const callee = calleeOf(platform, name, binding.service);
    if (!callee) continue;
    const target = `Service:${name}`;
    platform.add(
      stateless(
        target,
        "A call to another Worker is never repeated by the platform. One that fails may have run, in whole or in part.",
      ),
    );
    const entrypoint = {
      name: callee.entrypoint ?? binding.entrypoint ?? undefined,
      props: binding.props ?? undefined,
    };
    const endpoint = workerEndpoint(target, callee.worker, entrypoint);
    worker.bind(binding.name, () => entrypointStub(endpoint));
  }
  for (const worker of platform.workers) worker.loopbacks.push((name) => loopback(worker, name));
}
