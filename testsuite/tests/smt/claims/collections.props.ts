import { forall } from "eutaxy/spec";
import { between } from "./common";

function tally(words: string[]) {
  const counts = new Map<string, number>();
  for (const word of words) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}
export const everyWordIsCounted = forall(tally, {
  ensures: (words) => {
    const counts = tally(words);
    return counts.size <= words.length && words.every((word) => (counts.get(word) ?? 0) >= 1);
  },
});
export const aCountIsTheOccurrences = forall((words: string[], word: string) => tally(words).get(word), {
  ensures: (words, word) => (tally(words).get(word) ?? 0) === words.filter((other) => other === word).length,
});
export const wrongNoWordFiveTimes = forall(tally, {
  ensures: (words) => [...tally(words).values()].every((count) => count < 5),
});

const distinct = (ids: string[]) => [...new Set(ids)];
export const distinctKeepsEveryId = forall(distinct, {
  ensures: (ids) => ids.every((id) => distinct(ids).includes(id)) && distinct(ids).every((id) => ids.includes(id)),
});

function addTo(buckets: number[], at: number) {
  const next = [...buckets];
  next[at] += 1;
  return next;
}
export const oneBucketChanges = forall(addTo, {
  when: (buckets, at) => buckets.every((count) => between(count, 0, 1e6)) && between(at, 0, buckets.length - 1),
  ensures: (buckets, at) => addTo(buckets, at).every((count, i) => count === buckets[i] + (i === at ? 1 : 0)),
});
