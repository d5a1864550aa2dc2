// The Worker's side of the harness. A folder's `worker.ts` has `export default serve({ programs, sequence, surface })`.

export interface Context<Env> {
  readonly env: Env;
  readonly ctx: ExecutionContext;
  /** Unique to the case, for its keys, names and tables: the cases of a folder share its stores. */
  readonly id: string;
  readonly random: Dice;
}

/** Returns all that it observed, leaving out whatever depends on the time or on chance. */
export type Program<Env> = ((context: Context<Env>) => unknown) & { readonly production?: unknown };

export interface Suite<Env> {
  readonly programs: Record<string, Program<Env>>;
  /** Runs once for each seed. */
  readonly sequence?: Program<Env>;
  /** A sample of each type of `@cloudflare/workers-types`. The model's must have every member that the type declares. */
  readonly surface?: Record<string, Program<Env>>;
}

/** For a case in which the emulator is known not to behave as production does. The model must give `production`. */
export function unlikeEmulator<Env>(production: unknown, program: Program<Env>): Program<Env> {
  return Object.assign((context: Context<Env>) => program(context), { production });
}

/** The value, or what was thrown. */
export async function attempt(action: () => unknown): Promise<unknown> {
  try {
    return await action();
  } catch (threw) {
    return { threw };
  }
}

/** Attempts each action in turn. */
export async function attemptAll(...actions: (() => unknown)[]): Promise<unknown[]> {
  const outcomes = [];
  for (const action of actions) outcomes.push(await attempt(action));
  return outcomes;
}

export class Dice {
  #state = 0x811c9dc5;

  constructor(seed: string) {
    for (const character of seed) this.#state = Math.imul(this.#state ^ character.codePointAt(0)!, 0x01000193);
  }

  below(limit: number): number {
    this.#state = (this.#state + 0x9e3779b9) | 0;
    const mixed = Math.imul(this.#state ^ (this.#state >>> 16), 0x85ebca6b);
    return (Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) >>> 8) % limit;
  }

  pick<T>(options: readonly T[]): T {
    return options[this.below(options.length)]!;
  }

  /** Attempts `count` of the operations, drawn by name, and gives each name with its outcome. */
  async run(count: number, operations: Record<string, () => unknown>): Promise<unknown[]> {
    const outcomes = [];
    for (let done = 0; done < count; done++) {
      const name = this.pick(Object.keys(operations));
      outcomes.push({ [name]: await attempt(operations[name]!) });
    }
    return outcomes;
  }
}

/** JSON that keeps apart what JSON would confuse, with keys in order. */
function describe(value: any): unknown {
  if (typeof value === "string" || typeof value === "boolean" || value === null || Number.isFinite(value)) return value;
  if (typeof value === "function") return "(function)";
  if (typeof value !== "object") return `(${typeof value} ${String(value)})`;
  if (Array.isArray(value)) return Array.from(value, describe);
  if (value instanceof Error) return `(${value.name}: ${value.message})`;
  if (value instanceof Date) return `(Date ${value.getTime()})`;
  if (value instanceof RegExp) return `(RegExp ${String(value)})`;
  if (value instanceof ArrayBuffer) return `(ArrayBuffer ${new Uint8Array(value).join()})`;
  if (ArrayBuffer.isView(value)) return `(${value.constructor.name} ${String(value)})`;
  if (value instanceof Map || value instanceof Set || value instanceof Headers)
    return { [value.constructor.name]: describe([...value]) };
  return Object.fromEntries(
    Object.keys(value)
      .sort()
      .map((key) => [key, describe(value[key])]),
  );
}

export function serve<Env>({ programs, sequence, surface = {} }: Suite<Env>): ExportedHandler<Env> {
  async function missing(context: Context<Env>, members: Record<string, string[]>): Promise<string[]> {
    const names = [];
    for (const [type, sampleOf] of Object.entries(surface)) {
      const sample: any = await sampleOf({ ...context, id: `${context.id}_${type}` });
      for (const name of members[type]!)
        if (!(name in sample) && sample[name] === undefined) names.push(`${type}.${name}`);
    }
    return names;
  }

  async function reply({ kind, name, members }: any, env: Env, ctx: ExecutionContext): Promise<unknown> {
    if (kind === "index")
      return { programs: Object.keys(programs), hasSequences: !!sequence, types: Object.keys(surface) };
    const id = `c${new Dice(name).below(2 ** 24).toString(36)}_${name.replaceAll(/\W/g, "_").slice(-12)}`;
    const context = { env, ctx, id, random: new Dice(name) };
    const program: Program<Env> =
      kind === "surface" ? () => missing(context, members) : kind === "sequence" ? sequence! : programs[name]!;
    const answer = await (async () => program(context))().catch((escaped: unknown) => ({ escaped }));
    return { answer: describe(answer), production: "production" in program ? describe(program.production) : undefined };
  }

  return {
    async fetch(request, env, ctx) {
      const replies = [];
      for (const asked of await request.json<unknown[]>()) replies.push(await reply(asked, env, ctx));
      return Response.json(replies);
    },
  };
}
