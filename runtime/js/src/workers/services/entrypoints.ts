// The object on which a call to an exported handler or `WorkerEntrypoint` lands.

import { ScenarioError } from "../../kernel/errors.ts";
import type { Invocation } from "../../kernel/invocation.ts";
import { DurableObject, WorkflowEntrypoint } from "../modules/base-classes.ts";
import { ExecutionContext, type Entrypoint } from "../worker.ts";

/** Ends the check with an error that the Worker cannot catch. */
export function failCheck(invocation: Invocation, problem: string): Promise<never> {
  invocation.run.fail(new ScenarioError(`the Worker ${invocation.isolate.program.name} ${problem}`));
  return new Promise(() => {});
}

/** A function of a handler object takes one argument from its caller, then `env` and `ctx`. */
function bindHandler(handlers: any, name: string, env: unknown, context: unknown): object {
  const member = handlers[name];
  if (typeof member !== "function") return member === undefined ? {} : { [name]: member };
  const bound = (...args: unknown[]): unknown => {
    if (args.length === 1) return member.call(handlers, args[0], env, context);
    throw new TypeError(
      `Attempted to call RPC function "${name}" with the wrong number of arguments. When calling a top-level handler ` +
        "function that is not declared as part of a class, you must always send exactly one argument. In order to " +
        "support variable numbers of arguments, the server must use class-based syntax (extending WorkerEntrypoint) instead.",
    );
  };
  return { [name]: bound };
}

/** A new instance for each call, as the platform makes. Call it as `host`. */
export async function receiverFor(
  host: Invocation,
  { name = "default", props }: Entrypoint,
  op: string,
): Promise<object> {
  const { isolate, run } = host;
  const exported = (await isolate.exports)[name];
  if (exported === undefined)
    return failCheck(host, name === "default" ? "has no default export" : `has no export ${name}`);
  const context = new ExecutionContext(host, props);
  if (typeof exported !== "function" || !exported.prototype || Object.hasOwn(exported, "fetch")) {
    return bindHandler(exported, op.split(".")[0]!, isolate.env, context);
  }
  if (exported.prototype instanceof DurableObject || exported.prototype instanceof WorkflowEntrypoint) {
    run.giveUp("unsupported_api", `the class ${name} is called, and the wrangler config does not declare it.`);
    return new Promise(() => {});
  }
  return new exported(context, isolate.env);
}
