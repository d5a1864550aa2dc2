import { forall, total } from "eutaxy/spec";
import { amounts, between } from "./common";

const gcd = (a: number, b: number): number => (b === 0 ? a : gcd(b, a % b));
export const gcdEnds = total(gcd, { when: (a, b) => between(a, 0, 1e9) && between(b, 0, 1e9) });
export const gcdIsPositive = forall(gcd, {
  when: (a, b) => between(a, 1, 1e9) && between(b, 0, 1e9),
  ensures: (a, b) => gcd(a, b) >= 1,
});

const addUp = (xs: number[]): number => (xs.length === 0 ? 0 : xs[0] + addUp(xs.slice(1)));
export const addingUpEnds = total(addUp);
export const addsUpToNoLessThanZero = forall(addUp, { when: amounts, ensures: (xs) => addUp(xs) >= 0 });

const ways = (n: number): number => (n < 2 ? 1 : ways(n - 1) + ways(n - 2));
export const countingWaysEnds = total(ways, { when: (n) => between(n, 0, 1000) });
export const openCountingWaysEndsOnAnyNumber = total(ways);
export const wrongFewWays = forall(ways, { when: (n) => between(n, 0, 20), ensures: (n) => ways(n) !== 8 });

function countUp(limit: number) {
  let steps = 0;
  while (steps < limit) steps++;
  return steps;
}
export const countingToASafeIntegerEnds = total(countUp, { when: (limit) => Number.isSafeInteger(limit) });
export const openCountingSticksAtTheLastExactInteger = total(countUp, { when: (limit) => Number.isFinite(limit) });

function halvings(delay: number) {
  let count = 0;
  for (; delay > 1000; count++) delay /= 2;
  return count;
}
export const halvingAFiniteDelayEnds = total(halvings, { when: (delay) => Number.isFinite(delay) });
