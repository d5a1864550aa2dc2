/** A mistake in the scenario, the config or the Worker's exports. It ends the check, and the user reads its message. */
export class ScenarioError extends Error {}

/** The message of anything that was thrown. */
export function messageOf(thrown: unknown): string {
  try {
    return (thrown instanceof Error ? thrown.message : String(thrown)).toWellFormed();
  } catch {
    return "a value that cannot be shown";
  }
}

/** Names for a message: `"a", "b"`, or `none`. */
export const listed = (names: Iterable<string>): string =>
  Array.from(names, (name) => `"${name}"`).join(", ") || "none";

/** The stack of the caller, deep enough to reach the Worker's own code from inside a library. */
export function captureSite(): string {
  const limit = Error.stackTraceLimit;
  Error.stackTraceLimit = 50;
  const { stack } = new Error("site");
  Error.stackTraceLimit = limit;
  return String(stack);
}
