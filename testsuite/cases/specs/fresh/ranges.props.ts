import { forall, isIntegerIn, total } from "eutaxy/spec";
import { alignUp, partSizes, resolveRange, type ByteRange } from "./ranges";

const bytes = (n: number) => isIntegerIn(n, 0, 5e12);
const wellFormed = (range: ByteRange) =>
  "suffix" in range ? bytes(range.suffix) : bytes(range.offset) && isIntegerIn(range.length ?? 1, 1, 5e12);
const uploadable = (size: number, partSize: number) => isIntegerIn(size, 0, 4_000) && isIntegerIn(partSize, 5, 1_000);

export const aRangeLiesInsideTheObject = forall(resolveRange, {
  when: (range, size) => wellFormed(range) && bytes(size),
  ensures: (range, size) => {
    const [start, end] = resolveRange(range, size) ?? [0, 0];
    return 0 <= start && start <= end && end <= size;
  },
});

export const aRangeIsNeverEmpty = forall(resolveRange, {
  when: (range, size) => wellFormed(range) && bytes(size),
  ensures: (range, size) => {
    const resolved = resolveRange(range, size);
    return resolved === undefined || resolved[1] > resolved[0];
  },
});

export const partsAddUpToTheObject = forall(partSizes, {
  when: uploadable,
  ensures: (size, partSize) => partSizes(size, partSize).reduce((sum, part) => sum + part, 0) === size,
});

export const noPartIsEmptyOrTooLarge = forall(partSizes, {
  when: uploadable,
  ensures: (size, partSize) => partSizes(size, partSize).every((part) => part >= 1 && part <= partSize),
});

export const splittingEnds = total(partSizes, { when: uploadable });

export const aligningNeverShrinks = forall(alignUp, {
  when: (size) => isIntegerIn(size, 0, 3e9),
  ensures: (size, block) => alignUp(size, block) >= size,
});
