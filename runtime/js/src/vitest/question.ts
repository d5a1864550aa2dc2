// What a test asks of the binary, as plain data, so that it can cross from workerd to Node.

export interface CheckOptions {
  /** Default: the scenario file's name. */
  readonly seed?: string;
  readonly maxRuns?: number;
  /** Replaces the scenario's budget. */
  readonly budgetMs?: number;
  readonly exhaustive?: boolean;
  /** The engines that prove the scenario's `specs`. */
  readonly provers?: readonly ("lean" | "smt")[];
}

/** The schedule and kept events of a violation, as a regression test holds them. A whole report serves too. */
export interface Pinned {
  readonly schemaVersion: 1;
  readonly invariant?: string;
  readonly keptEvents?: readonly string[];
  readonly schedule?: unknown;
  readonly wrangler?: string;
}

export interface Question {
  readonly scenario: string;
  readonly options?: CheckOptions;
  readonly pinned?: Pinned;
  readonly root?: string;
  readonly testFile?: string;
}

export type Answer =
  | { readonly exitCode: number; readonly report: unknown; readonly text: string }
  | { readonly error: string };

/** Followed by a question's JSON in hexadecimal, which no URL or path handling can alter. */
export const MODULE_PREFIX = "virtual:eutaxy/";
