export interface Flag {
  enabled: boolean;
  percent: number;
  allow: readonly string[];
  deny: readonly string[];
}

export function isOn(flag: Flag, user: string, bucket: number): boolean {
  if (!flag.enabled || flag.deny.includes(user)) return false;
  return flag.allow.includes(user) || bucket < flag.percent;
}

export function allowUser(flag: Flag, user: string): Flag {
  return { ...flag, allow: [...flag.allow, user], deny: flag.deny.filter((denied) => denied !== user) };
}

export interface Limits {
  retries: number;
  timeoutMs: number;
}

const DEFAULTS: Limits = { retries: 3, timeoutMs: 10_000 };

export const withDefaults = (overrides: Partial<Limits>): Limits => ({ ...DEFAULTS, ...overrides });

export function countByCohort(cohorts: readonly string[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const cohort of cohorts) counts.set(cohort, (counts.get(cohort) ?? 0) + 1);
  return counts;
}

export const blend = (from: number, to: number, progress: number): number => from + (to - from) * progress;
