// Cloudflare's cron dialect: five fields in UTC, Sunday is weekday 1, and days may use `L`, `W` and `#`.

import { EPOCH_MS } from "../epoch.ts";

const MINUTE_MS = 60_000;
const DAY_MS = 86_400_000;
const MAX_TICKS = 1000;
/** The calendar repeats after 28 years, so an expression that skips that long never matches. */
const MAX_GAP_DAYS = 28 * 366;
const MONTHS = ["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
const WEEKDAYS = ["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];

interface Day {
  readonly date: number;
  readonly weekday: number;
  readonly lastDate: number;
}

export interface Tick {
  readonly atMs: number;
  readonly body: { readonly cron: string; readonly scheduledTime: number };
}

/** The first `count` matches that come after the start of the run, and no earlier than `fromMs` into it. */
export function cronTicks(expression: string, count: number, fromMs: number): Tick[] {
  if (!Number.isInteger(count) || count < 0 || count > MAX_TICKS) {
    throw new RangeError(`cron: ticks must be a whole number from 0 to ${MAX_TICKS}`);
  }
  const { minutesOfDay, matchesDay } = parse(expression);
  const ticks: Tick[] = [];
  for (let day = Math.floor(fromMs / DAY_MS), gapDays = 0; ticks.length < count; day++) {
    if (!matchesDay(new Date(EPOCH_MS + day * DAY_MS))) {
      if (++gapDays < MAX_GAP_DAYS) continue;
      throw new RangeError(`the cron expression "${expression}" never matches`);
    }
    gapDays = 0;
    for (const minute of minutesOfDay) {
      const atMs = day * DAY_MS + minute * MINUTE_MS;
      if (atMs > 0 && atMs >= fromMs) ticks.push({ atMs, body: { cron: expression, scheduledTime: EPOCH_MS + atMs } });
    }
  }
  return ticks.slice(0, count);
}

function parse(expression: string): { minutesOfDay: number[]; matchesDay: (midnight: Date) => boolean } {
  try {
    const fields = expression.trim().toUpperCase().split(/\s+/);
    if (fields.length !== 5) throw new RangeError(`it needs 5 fields, and has ${fields.length}`);
    const [minute, hour, date, month, weekday] = fields as [string, string, string, string, string];
    const minutes = values(minute, 0, 59);
    const months = values(month, 1, 12, MONTHS);
    const rules = [
      ...(date === "*" ? [] : date.split(",").map(dateRule)),
      ...(weekday === "*" ? [] : weekday.split(",").map(weekdayRule)),
    ];
    return {
      minutesOfDay: values(hour, 0, 23).flatMap((h) => minutes.map((m) => h * 60 + m)),
      matchesDay(midnight) {
        const lastDate = new Date(Date.UTC(midnight.getUTCFullYear(), midnight.getUTCMonth() + 1, 0)).getUTCDate();
        const day = { date: midnight.getUTCDate(), weekday: midnight.getUTCDay() + 1, lastDate };
        return months.includes(midnight.getUTCMonth() + 1) && (rules.length === 0 || rules.some((rule) => rule(day)));
      },
    };
  } catch (error) {
    throw new RangeError(`"${expression}" is not a cron expression: ${(error as Error).message}`, { cause: error });
  }
}

function dateRule(term: string): (day: Day) => boolean {
  const nearest = term.endsWith("W");
  const base = nearest ? term.slice(0, -1) : term;
  if (!nearest && !base.startsWith("L")) {
    const dates = values(term, 1, 31);
    return (day) => dates.includes(day.date);
  }
  const beforeLast = base === "L" ? 0 : base.startsWith("L-") ? value(base.slice(2), 1, 30) : undefined;
  const fixed = beforeLast === undefined ? value(base, 1, 31) : 0;
  return (day) => {
    const date = beforeLast === undefined ? fixed : day.lastDate - beforeLast;
    return date >= 1 && date <= day.lastDate && day.date === (nearest ? nearestWorkday(date, day) : date);
  };
}

/** The closest Monday to Friday within the same month. */
function nearestWorkday(date: number, known: Day): number {
  const weekday = ((known.weekday - 1 + date - known.date + 35) % 7) + 1;
  if (weekday === 7) return date === 1 ? 3 : date - 1;
  if (weekday === 1) return date === known.lastDate ? date - 2 : date + 1;
  return date;
}

function weekdayRule(term: string): (day: Day) => boolean {
  if (term === "L") return (day) => day.weekday === 7;
  if (term.endsWith("L")) {
    const weekday = value(term.slice(0, -1), 1, 7, WEEKDAYS);
    return (day) => day.weekday === weekday && day.date + 7 > day.lastDate;
  }
  const [range = "", nth] = term.split("#");
  const weekdays = values(range, 1, 7, WEEKDAYS);
  const week = nth === undefined ? undefined : value(nth, 1, 5);
  return (day) => weekdays.includes(day.weekday) && (week === undefined || Math.ceil(day.date / 7) === week);
}

function values(field: string, min: number, max: number, names: readonly string[] = []): number[] {
  const span = max - min + 1;
  const chosen = new Set<number>();
  for (const term of field.split(",")) {
    const [range = "", stepText] = term.split("/");
    const step = stepText === undefined ? 1 : value(stepText, 1, max);
    const [from = "", to] = range.split("-");
    const first = range === "*" ? min : value(from, min, max, names);
    const last = to !== undefined ? value(to, min, max, names) : range === "*" || stepText !== undefined ? max : first;
    // A range such as FRI-MON wraps around.
    for (let offset = 0; offset <= (last - first + span) % span; offset += step)
      chosen.add(min + ((first - min + offset) % span));
  }
  return [...chosen].toSorted((a, b) => a - b);
}

function value(text: string, min: number, max: number, names: readonly string[] = []): number {
  const number = names.includes(text) ? names.indexOf(text) + 1 : /^\d+$/.test(text) ? Number(text) : NaN;
  if (!(number >= min && number <= max)) throw new RangeError(`"${text}" is not from ${min} to ${max}`);
  return number;
}
