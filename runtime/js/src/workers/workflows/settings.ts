// Durations, and a step's retry and timeout settings.

export type Duration = number | string;
export type DelayFunction = (input: { ctx: unknown; error: Error }) => Duration | Promise<Duration>;

export interface StepSettings {
  readonly retries: { readonly limit: number; readonly delay: Duration | DelayFunction; readonly backoff?: string };
  readonly timeout: Duration;
  readonly sensitive?: string;
}

const UNIT_MS: Readonly<Record<string, number>> = {
  second: 1000,
  minute: 60_000,
  hour: 3_600_000,
  day: 86_400_000,
  week: 604_800_000,
  month: 2_592_000_000,
  year: 31_557_600_000,
};
export const LONGEST_WAIT_MS = UNIT_MS["year"]!;
const DEFAULT_RETRIES = { limit: 5, delay: 10_000, backoff: "exponential" };
const BACKOFFS: readonly unknown[] = [undefined, "constant", "linear", "exponential"];
const GUIDE = "https://developers.cloudflare.com/workflows/build/sleeping-and-retrying/";

export function namedError(name: string, message: string): Error {
  return Object.defineProperty(new Error(message), "name", { value: name, writable: true, configurable: true });
}

export const fatalError = (message: string): Error => namedError("WorkflowFatalError", message);

export const timeoutError = (afterMs: number): Error =>
  namedError("WorkflowTimeoutError", `Execution timed out after ${afterMs}ms`);

/** NaN if it is no duration. As on the platform, an unknown unit counts as milliseconds. */
export function durationMs(duration: unknown): number {
  if (typeof duration === "number") return duration;
  if (typeof duration !== "string") return NaN;
  const [, amount = duration, unit = ""] = /^(\S+) +(\w+?)s?$/.exec(duration) ?? [];
  return Number(amount) * (Object.hasOwn(UNIT_MS, unit) ? UNIT_MS[unit]! : 1);
}

const hasOnly = (value: unknown, fields: readonly string[]): boolean =>
  typeof value === "object" && value !== null && Object.keys(value).every((key) => fields.includes(key));

function isValid(config: any): boolean {
  if (!hasOnly(config, ["retries", "timeout", "sensitive"])) return false;
  const { retries, timeout, sensitive = "output" } = config;
  if (sensitive !== "output" || (timeout !== undefined && !(durationMs(timeout) > 0))) return false;
  if (retries === undefined) return true;
  if (!hasOnly(retries, ["limit", "delay", "backoff"]) || !BACKOFFS.includes(retries.backoff)) return false;
  return (
    typeof retries.limit === "number" &&
    retries.limit >= 0 &&
    (typeof retries.delay === "function" || durationMs(retries.delay) >= 0)
  );
}

/** Fills in the defaults. `owner` starts the error: `Step config for "x"`. */
export function settingsOf(config: any, owner: string): StepSettings {
  if (!isValid(config)) throw fatalError(`${owner} is in a invalid format. See ${GUIDE}`);
  return { ...config, retries: { ...DEFAULT_RETRIES, ...config.retries }, timeout: config.timeout ?? "10 minutes" };
}

/** The settings as a callback is shown them. */
export function shownSettings(settings: StepSettings): object {
  const { delay, ...others } = settings.retries;
  return { ...settings, retries: typeof delay === "function" ? others : { ...others, delay } };
}

/** The wait after attempt number `attempt` has failed. */
export function backoffMs({ retries: { backoff } }: StepSettings, delay: unknown, attempt: number): number {
  const factor = backoff === "exponential" ? 2 ** Math.min(attempt - 1, 64) : backoff === "linear" ? attempt : 1;
  return Math.min(durationMs(delay) * factor, LONGEST_WAIT_MS);
}
