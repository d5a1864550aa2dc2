import { forall } from "eutaxy/spec";
import { between } from "./common";

const one = (x: number) => x;
const two = (x: number, y: number) => x + y;
const big = (x: bigint, y: bigint) => x + y;

export const wrongShareOfSafeInteger = forall(two, {
  when: (amount, bps) => between(amount, 0, Number.MAX_SAFE_INTEGER) && between(bps, 0, 10_000),
  ensures: (amount, bps) => Math.floor((amount * bps) / 10_000) <= amount,
});
export const wrongOneMoreIsMore = forall(one, { when: (x) => Number.isInteger(x), ensures: (x) => x + 1 > x });
export const wrongInverseKeepsSign = forall(one, { when: (x) => between(x, 0, 9), ensures: (x) => 1 / x > 0 });
export const wrongProductOfPositives = forall(two, { when: (x, y) => x > 0 && y > 0, ensures: (x, y) => x * y > 0 });
export const wrongSelfDifference = forall(one, { when: (x) => x >= 0, ensures: (x) => x - x === 0 });
export const wrongSevenPercent = forall(one, {
  when: (x) => between(x, 0, 1e6),
  ensures: (x) => Math.ceil(x * 0.07) === Math.ceil((x * 7) / 100),
});
export const discountNeverRaises = forall(two, {
  when: (price, percent) => between(price, 0, 1e9) && percent >= 0 && percent <= 100,
  ensures: (price, percent) => between(Math.round(price * (1 - percent / 100)), 0, price),
});
export const centsSurviveDollars = forall(one, {
  when: (cents) => between(cents, 0, 1e12),
  ensures: (cents) => Math.round((cents / 100) * 100) === cents,
});
export const midpointIsBetween = forall(two, {
  when: (x, y) => x >= -1e9 && x <= y && y <= 1e9,
  ensures: (x, y) => (x + y) / 2 >= x && (x + y) / 2 <= y,
});
export const wrapsIntoRange = forall(two, {
  when: (x, n) => between(x, -1e12, 1e12) && between(n, 1, 1e6),
  ensures: (x, n) => between(((x % n) + n) % n, 0, n - 1),
});
export const backoffRises = forall(two, {
  when: (base, attempt) => between(base, 1, 1000) && between(attempt, 0, 100),
  ensures: (base, attempt) => Math.min(60_000, base * 2 ** (attempt + 1)) >= Math.min(60_000, base * 2 ** attempt),
});
export const bytesPackAndUnpack = forall(two, {
  when: (high, low) => between(high, 0, 255) && between(low, 0, 255),
  ensures: (high, low) => ((high << 8) | low) >> 8 === high && (((high << 8) | low) & 0xff) === low,
});
export const wrongShiftDoubles = forall(one, { when: (x) => between(x, 0, 2e9), ensures: (x) => x << 1 === x * 2 });
export const bigRemainderIsSmall = forall(big, { when: (_x, y) => y > 0n, ensures: (x, y) => x % y < y && x % y > -y });
export const wrongWhenThrows = forall(big, { when: (x, y) => x / y > 0n, ensures: () => true });
