// What is left of an exception once it has crossed from one Worker to another.

import { messageOf } from "../../kernel/errors.ts";
import type { Invocation } from "../../kernel/invocation.ts";
import type { Worker } from "../worker.ts";
import { cloneValue } from "./values.ts";

const STANDARD = new Map<string, ErrorConstructor>(
  [Error, EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError].map((type) => [type.name, type]),
);

export const keepsProperties = (invocation: Invocation): boolean =>
  (invocation.isolate.program as Worker).hasFlag(
    "enhanced_error_serialization",
    "legacy_error_serialization",
    "2026-04-21",
  );

/** The older form, in which a name that is not a standard one moves into the message. */
export function flattenError(error: Error): Error {
  const { name, message } = error;
  if (error instanceof DOMException) return new DOMException(message, name);
  const type = STANDARD.get(name);
  return type ? new type(message) : new Error(`${name}: ${message}`);
}

/** The class is always lost. The name and own properties survive only if both ends have the newer serialisation. */
export function copyError(thrown: unknown, from: Invocation, to: Invocation): Error {
  if (!(thrown instanceof Error)) return new Error(messageOf(thrown));
  const { name, message } = thrown;
  const type = STANDARD.get(name);
  if (thrown instanceof DOMException || !keepsProperties(from) || !keepsProperties(to)) return flattenError(thrown);
  const copy = new (type ?? Error)(message);
  if (!type) Object.defineProperty(copy, "name", { value: name, writable: true, configurable: true });
  try {
    for (const key of Object.getOwnPropertyNames(thrown)) {
      if (key === "stack" || key === "message" || key === "name") continue;
      const value = cloneValue(Reflect.get(thrown, key));
      Object.defineProperty(copy, key, { value, writable: true, configurable: true, enumerable: true });
    }
    return copy;
  } catch {
    return flattenError(thrown);
  }
}
