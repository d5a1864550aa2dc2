// Undoes and redoes what a Worker does to the global object, and to the built-ins that people are known to patch.

type Target = Record<PropertyKey, unknown>;

/** Properties that were added or replaced, or with no descriptor, deleted. */
export type GlobalChanges = readonly (readonly [
  target: Target,
  key: PropertyKey,
  descriptor: PropertyDescriptor | undefined,
])[];

const environment: Record<string, string | undefined> = globalThis.process?.env ?? {};

/** The globals as they were when this was made. */
export class Scope {
  readonly #objects = [globalThis, console, environment].map((object) => {
    const target = object as unknown as Target;
    const keys = Reflect.ownKeys(target);
    return { target, keys, descriptors: keys.map((key) => Object.getOwnPropertyDescriptor(target, key)!) };
  });

  /** Goes back to that state, and returns what differed from it. */
  takeOut(): GlobalChanges {
    const changes: GlobalChanges[number][] = [];
    for (const { target, keys, descriptors } of this.#objects) {
      for (let index = 0; index < keys.length; index++) {
        const key = keys[index]!;
        const original = descriptors[index]!;
        if (!original.writable || Object.is(target[key], original.value)) continue;
        changes.push([target, key, Object.getOwnPropertyDescriptor(target, key)]);
        Reflect.defineProperty(target, key, original);
      }
      const present = Reflect.ownKeys(target);
      if (present.length === keys.length) continue;
      for (const key of present) {
        if (keys.includes(key)) continue;
        changes.push([target, key, Object.getOwnPropertyDescriptor(target, key)]);
        Reflect.deleteProperty(target, key);
      }
    }
    return changes;
  }
}

export function putBack(changes: GlobalChanges | undefined, processEnv: Readonly<Record<string, string>>): void {
  Object.assign(environment, processEnv);
  for (const [target, key, descriptor] of changes ?? []) {
    if (descriptor) Reflect.defineProperty(target, key, descriptor);
    else Reflect.deleteProperty(target, key);
  }
}
