export const isLeapYear = (year: number): boolean => year % 4 === 0 && (year % 100 !== 0 || year % 400 === 0);

const MONTH_DAYS = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31];

export interface Day {
  year: number;
  month: number;
  day: number;
}

export const daysIn = (year: number, month: number): number => (month === 2 && isLeapYear(year) ? 29 : MONTH_DAYS[month - 1]);

export function nextDay({ year, month, day }: Day): Day {
  if (day < daysIn(year, month)) return { year, month, day: day + 1 };
  return month === 12 ? { year: year + 1, month: 1, day: 1 } : { year, month: month + 1, day: 1 };
}

/** Renewals fall on the same day; one on 29 February waits four years. */
export function renewal(start: Day): Day {
  return { ...start, year: start.year + (start.month === 2 && start.day === 29 ? 4 : 1) };
}

export const windowStart = (nowMs: number, windowMs: number): number => nowMs - (nowMs % windowMs);

export const localHour = (utcHour: number, offsetHours: number): number => (utcHour + offsetHours) % 24;
