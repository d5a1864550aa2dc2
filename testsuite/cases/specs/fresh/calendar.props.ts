import { forall, isIntegerIn } from "eutaxy/spec";
import { daysIn, localHour, nextDay, renewal, windowStart, type Day } from "./calendar";

const exists = ({ year, month, day }: Day) =>
  isIntegerIn(year, 1970, 9999) && isIntegerIn(month, 1, 12) && isIntegerIn(day, 1, daysIn(year, month));

export const tomorrowExists = forall(nextDay, {
  when: (date) => exists(date) && date.year < 9999,
  ensures: (date) => exists(nextDay(date)),
});

export const theRenewalDateExists = forall(renewal, {
  when: (date) => exists(date) && date.year <= 2150,
  ensures: (date) => exists(renewal(date)),
});

export const nowIsInsideItsWindow = forall(windowStart, {
  when: (now, window) => isIntegerIn(now, 0, 4e12) && isIntegerIn(window, 1, 86_400_000),
  ensures: (now, window) => windowStart(now, window) <= now && now < windowStart(now, window) + window,
});

export const aLocalHourIsOnTheClock = forall(localHour, {
  when: (hour, offset) => isIntegerIn(hour, 0, 23) && isIntegerIn(offset, -12, 14),
  ensures: (hour, offset) => isIntegerIn(localHour(hour, offset), 0, 23),
});
