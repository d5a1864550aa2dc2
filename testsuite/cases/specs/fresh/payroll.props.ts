import { forall, isIntegerIn } from "eutaxy/spec";
import { hourlyToCents, incomeTax, netPay, workedMinutes, type Shift } from "./payroll";

const week = (shifts: readonly Shift[]) => shifts.length <= 21 && shifts.every(({ minutes }) => isIntegerIn(minutes, 0, 960));

export const everyMinuteIsCounted = forall(workedMinutes, {
  when: week,
  ensures: (shifts) => {
    const { regular, overtime } = workedMinutes(shifts);
    return regular + overtime === shifts.reduce((sum, shift) => sum + shift.minutes, 0);
  },
});

export const regularHoursAreCapped = forall(workedMinutes, {
  when: week,
  ensures: (shifts) => workedMinutes(shifts).regular <= 2_400 && workedMinutes(shifts).overtime >= 0,
});

export const taxTakesUnderHalf = forall(incomeTax, {
  when: (gross) => isIntegerIn(gross, 0, 1e11),
  ensures: (gross) => incomeTax(gross) >= 0 && incomeTax(gross) * 2 <= gross,
});

export const aRaiseNeverLowersNetPay = forall(netPay, {
  when: (gross) => isIntegerIn(gross, 0, 1e9),
  ensures: (gross) => netPay(gross + 1) >= netPay(gross),
});

export const centsSurviveTheRateForm = forall((cents: number) => hourlyToCents(cents / 100), {
  when: (cents) => isIntegerIn(cents, 700, 50_000),
  ensures: (cents) => hourlyToCents(cents / 100) === cents,
});
