// `eutaxy/spec`: what a `*.props.ts` file imports. Each named export of that file is one property.

export interface Property {
  readonly kind: "forall" | "total";
}

export interface Claim<Args extends readonly unknown[]> {
  /** The precondition. The claim says nothing of inputs that fail it. */
  readonly when?: (...args: Args) => boolean;
  /** Must return true, and not throw, on every input that meets `when`. */
  readonly ensures: (...args: Args) => boolean;
  /** Limits which inputs are generated for testing. Provers ignore it. */
  readonly sample?: (...args: Args) => boolean;
}

/**
 * Claims something of every value of `f`'s parameter types. To range over more values than the function under test
 * takes, write a function in the spec file that takes them all, and pass that.
 */
export function forall<Args extends readonly unknown[]>(
  f: (...args: Args) => unknown,
  claim: NoInfer<Claim<Args>>,
): Property {
  return property("forall", f, claim);
}

/** Claims that `f` returns or throws on every input that meets `when`. The verdict is PROVEN or UNKNOWN. */
export function total<Args extends readonly unknown[]>(
  f: (...args: Args) => unknown,
  claim?: NoInfer<Pick<Claim<Args>, "when">>,
): Property {
  return property("total", f, claim);
}

/** Whether `n` is a safe integer from `min` to `max`, both included. */
export function isIntegerIn(n: number, min: number, max: number = Number.MAX_SAFE_INTEGER): boolean {
  return Number.isSafeInteger(n) && n >= min && n <= max;
}

function property(kind: Property["kind"], subject: unknown, claim: object | undefined): Property {
  const made = { kind, subject, claim: { ...claim } };
  return made;
}
