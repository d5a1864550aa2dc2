// Logs the calls of the pure core, without changing what they do.

import { decode, encode, type Wire } from "../wire.ts";
import { currentOrNone } from "./context.ts";
import { captureSite, messageOf } from "./errors.ts";

const isClass = (value: object): boolean => Object.getOwnPropertyDescriptor(value, "prototype")?.writable === false;

/** Wraps the export `name` of the scenario's `specs[module]`, if it is a function. */
export function observe(module: number, name: string, value: unknown): unknown {
  if (typeof value !== "function" || isClass(value)) return value;
  const subject = { target: `Core:${name}`, op: "decide" };
  return new Proxy(value, {
    apply(target, receiver, given: unknown[]) {
      const invocation = currentOrNone();
      if (!invocation || invocation.isDead || invocation.isLoading) return Reflect.apply(target, receiver, given);
      const { run } = invocation;
      const wireArgs = given.map((argument) => encode(argument));
      const args = wireArgs.map(decode);
      const call = run.append(invocation, "call", subject, { payload: { args } });
      if (run.settings.log) call.site = captureSite();
      const decided = (result: Wire, threw?: string): void => {
        const payload = threw === undefined ? { args, result: decode(result) } : { args, error: threw };
        const { seq } = run.append(invocation, "result", subject, { payload }, call);
        run.decisions.push({ seq, invocation: invocation.name, module, function: name, args: wireArgs, result, threw });
      };
      let result: unknown;
      try {
        result = Reflect.apply(target, receiver, given);
      } catch (error) {
        decided(encode(undefined), messageOf(error));
        throw error;
      }
      decided(encode(result));
      return result;
    },
  });
}
