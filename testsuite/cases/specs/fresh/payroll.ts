export interface Shift {
  day: "mon" | "tue" | "wed" | "thu" | "fri" | "sat" | "sun";
  minutes: number;
}

const WEEK_MINUTES = 40 * 60;

export function workedMinutes(shifts: readonly Shift[]): { regular: number; overtime: number } {
  const worked = { regular: 0, overtime: 0 };
  shifts.forEach((shift) => {
    const room = shift.day === "sun" ? 0 : WEEK_MINUTES - worked.regular;
    const regular = Math.min(room, shift.minutes);
    worked.regular += regular;
    worked.overtime += shift.minutes - regular;
  });
  return worked;
}

export function incomeTax(grossCents: number): number {
  if (grossCents <= 1_257_000) return 0;
  if (grossCents <= 5_027_000) return Math.floor(((grossCents - 1_257_000) * 20) / 100);
  return 754_000 + Math.floor(((grossCents - 5_027_000) * 40) / 100);
}

/** A flat allowance, lost whole above the threshold. */
export const netPay = (grossCents: number): number => grossCents - incomeTax(grossCents) + (grossCents <= 6_000_000 ? 12_000 : 0);

export const hourlyToCents = (dollars: number): number => Math.floor(dollars * 100);
