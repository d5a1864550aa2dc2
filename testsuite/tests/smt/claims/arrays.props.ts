import { forall } from "eutaxy/spec";
import { amounts, between, sum } from "./common";

const list = (xs: number[]) => xs;
const listAnd = (xs: number[], n: number) => xs.length + n;

export const partitionLosesNothing = forall(listAnd, {
  when: amounts,
  ensures: (xs, n) => sum(xs.filter((x) => x < n)) + sum(xs.filter((x) => !(x < n))) === sum(xs),
});
export const halvesAddUp = forall(listAnd, {
  when: (xs, n) => amounts(xs) && between(n, 0, xs.length),
  ensures: (xs, n) => sum(xs.slice(0, n)) + sum(xs.slice(n)) === sum(xs),
});
export const maximumIsAnElementAndABound = forall(list, {
  when: (xs) => xs.length > 0 && amounts(xs),
  ensures: (xs) => {
    const most = Math.max(...xs);
    return xs.includes(most) && xs.every((x) => x <= most);
  },
});
export const feesPerLineAreNoMore = forall(list, {
  when: amounts,
  ensures: (xs) => sum(xs.map((x) => Math.floor((x * 29) / 1000))) <= Math.floor((sum(xs) * 29) / 1000),
});
export const cappedSumIsCapped = forall(listAnd, {
  when: (xs, cap) => amounts(xs) && between(cap, 0, 1e9),
  ensures: (xs, cap) => sum(xs.map((x) => Math.min(x, cap))) <= cap * xs.length,
});

function runningTotals(xs: number[]) {
  const totals: number[] = [];
  let total = 0;
  for (const x of xs) {
    total += x;
    totals.push(total);
  }
  return totals;
}
export const totalsRiseToTheSum = forall(runningTotals, {
  when: amounts,
  ensures: (xs) => runningTotals(xs).every((total, i, all) => total <= sum(xs) && (i === 0 || all[i - 1] <= total)),
});

function payInOrder(debts: number[], budget: number) {
  const paid: number[] = [];
  for (const debt of debts) {
    if (budget === 0) break;
    const part = Math.min(debt, budget);
    paid.push(part);
    budget -= part;
  }
  return { paid, left: budget };
}
export const paymentsComeFromTheBudget = forall(payInOrder, {
  when: (debts, budget) => amounts(debts) && between(budget, 0, 1e12),
  ensures: (debts, budget) => {
    const { paid, left } = payInOrder(debts, budget);
    return left >= 0 && sum(paid) + left === budget;
  },
});

function risingOnly(xs: number[]) {
  const kept: number[] = [];
  for (const x of xs) if (kept.length === 0 || x > kept[kept.length - 1]) kept.push(x);
  return kept;
}
export const keptRise = forall(risingOnly, {
  ensures: (xs) => risingOnly(xs).every((x, i, all) => i === 0 || x > all[i - 1]),
});

function chunks(xs: number[], size: number) {
  const all: number[][] = [];
  for (let i = 0; i < xs.length; i += size) all.push(xs.slice(i, i + size));
  return all;
}
export const chunksFitAndCover = forall(chunks, {
  when: (_xs, size) => between(size, 1, 100),
  ensures: (xs, size) =>
    chunks(xs, size).every((chunk) => between(chunk.length, 1, size)) &&
    sum(chunks(xs, size).map((chunk) => chunk.length)) === xs.length,
});

function checkedTotal(xs: number[]) {
  if (!amounts(xs)) throw new RangeError("not amounts");
  return sum(xs);
}
export const checkedTotalIsSafe = forall(checkedTotal, {
  ensures: (xs) => {
    try {
      return Number.isSafeInteger(checkedTotal(xs));
    } catch {
      return true;
    }
  },
});

function search(xs: number[], wanted: number) {
  let low = 0;
  let high = xs.length;
  while (low < high) {
    const middle = Math.floor((low + high) / 2);
    if (xs[middle] < wanted) low = middle + 1;
    else high = middle;
  }
  return low;
}
export const searchStopsAtABoundary = forall(search, {
  ensures: (xs, wanted) => {
    const at = search(xs, wanted);
    return between(at, 0, xs.length) && (at === 0 || xs[at - 1] < wanted) && (at === xs.length || !(xs[at] < wanted));
  },
});

function breaker(calls: boolean[]) {
  let failures = 0;
  let streak = 0;
  let trips = 0;
  for (const ok of calls) {
    failures += ok ? 0 : 1;
    streak = ok ? 0 : streak + 1;
    if (streak === 3) {
      trips++;
      streak = 0;
    }
  }
  return { failures, trips };
}
export const eachTripTakesThreeFailures = forall(breaker, {
  ensures: (calls) => breaker(calls).trips * 3 <= breaker(calls).failures,
});
export const wrongEachTripTakesFour = forall(breaker, {
  ensures: (calls) => breaker(calls).trips * 4 <= breaker(calls).failures,
});

const evenly = (total: number, ways: number) =>
  Array.from({ length: ways }, (_, i) => Math.floor(total / ways) + (i < total % ways ? 1 : 0));
export const evenSharesAddUp = forall(evenly, {
  when: (total, ways) => between(total, 0, 1e9) && between(ways, 1, 1000),
  ensures: (total, ways) => sum(evenly(total, ways)) === total,
});

export const wrongEmptySumIsPositive = forall(list, {
  when: (xs) => xs.every((x) => between(x, 1, 9)),
  ensures: (xs) => sum(xs) > 0,
});
export const wrongOnlyPastAHundred = forall(list, {
  when: (xs) => xs.every((x) => between(x, 1, 9)),
  ensures: (xs) => sum(xs.slice(0, 100)) === sum(xs),
});
export const wrongSumIgnoresOrder = forall(list, {
  when: (xs) => xs.every((x) => x >= 0 && x <= 100),
  ensures: (xs) => sum(xs) === sum([...xs].reverse()),
});
