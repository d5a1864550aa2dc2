// How the runtime's own classes check and convert what they are given.

export const wrongType = (owner: string, method: string, type: string, position = 1): TypeError =>
  new TypeError(`Failed to execute '${method}' on '${owner}': parameter ${position} is not of type '${type}'.`);

/** The first of a method's arguments, as a string. Any value will do, but there has to be one. */
export function firstText(args: readonly unknown[], owner: string, method: string, type = "string"): string {
  if (args.length === 0) throw wrongType(owner, method, type);
  return `${args[0]}`.toWellFormed();
}

export function checkCallback(callback: unknown, owner: string, method: string): void {
  if (typeof callback !== "function") throw wrongType(owner, method, "function");
}
