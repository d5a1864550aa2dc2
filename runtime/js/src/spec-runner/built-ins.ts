// A proof takes the built-ins to be the standard ones, so it says nothing once a module has replaced one.

const { getOwnPropertyDescriptor, getPrototypeOf, ownKeys } = Reflect;
const { is } = Object;

const CLASSES = { Array, BigInt, Boolean, Error, Function, Map, Number, Object, RegExp, Set, String };
const GLOBALS = [...Object.keys(CLASSES), "Math", "RangeError", "TypeError", "isFinite", "isNaN"];

interface Watched {
  readonly name: string;
  readonly holder: object;
  readonly key: string | symbol;
  readonly original: unknown;
}

/** Returns a function that names a built-in that has changed since this call, if one has. */
export function watchBuiltIns(): () => string | undefined {
  const holders: [string, object][] = [
    ["Math", Math],
    ...Object.entries(CLASSES),
    ...Object.entries(CLASSES).map(([name, { prototype }]): [string, object] => [`${name}.prototype`, prototype]),
    ...[[], "", new Set(), new Map()].map((it): [string, object] => [
      "an iterator's prototype",
      getPrototypeOf(it[Symbol.iterator]())!,
    ]),
  ];
  const watch = (name: string, holder: object, key: string | symbol): Watched => ({
    name,
    holder,
    key,
    original: held(holder, key),
  });
  const watched = [
    ...GLOBALS.map((name) => watch(name, globalThis, name)),
    ...holders.flatMap(([name, holder]) => ownKeys(holder).map((key) => watch(`${name}.${String(key)}`, holder, key))),
  ];
  // A polyfill's new method changes no meaning, but a new key here shows through every absent field.
  const inherited = Object.prototype;
  const inheritedCount = ownKeys(inherited).length;
  return () => {
    // By index, since iteration itself may have been replaced.
    for (let index = 0; index < watched.length; index++) {
      const { name, holder, key, original } = watched[index] as Watched;
      if (!is(held(holder, key), original)) return name;
    }
    if (0 in Array.prototype) return "Array.prototype";
    return ownKeys(inherited).length === inheritedCount ? undefined : "Object.prototype";
  };
}

function held(holder: object, key: string | symbol): unknown {
  const descriptor = getOwnPropertyDescriptor(holder, key);
  return descriptor?.get ?? descriptor?.value;
}
