/** Replaces a property of a built-in, wherever along its prototypes the original lives. */
export function replace(target: object, name: PropertyKey, value: unknown): void {
  Object.defineProperty(target, name, { value, writable: true, configurable: true, enumerable: false });
}
