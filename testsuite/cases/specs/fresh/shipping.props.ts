import { forall, isIntegerIn } from "eutaxy/spec";
import { chargeableGrams, postage, quote, type Parcel } from "./shipping";

const sendable = (parcel: Parcel) => isIntegerIn(parcel.grams, 1, 10_000) && isIntegerIn(parcel.insuredCents ?? 0, 0, 500_000);

export const heavierIsNeverCheaper = forall((parcel: Parcel, more: number) => postage({ ...parcel, grams: parcel.grams + more }), {
  when: (parcel, more) => sendable(parcel) && isIntegerIn(more, 0, 10_000 - parcel.grams),
  ensures: (parcel, more) => postage({ ...parcel, grams: parcel.grams + more }) >= postage(parcel),
});

export const onlyOverweightParcelsGetNoQuote = forall(quote, {
  when: (parcel) => isIntegerIn(parcel.grams, 1) && isIntegerIn(parcel.insuredCents ?? 0, 0, 500_000),
  ensures: (parcel) => (quote(parcel) === null) === parcel.grams > 10_000,
});

export const postageStaysUnderSixtyDollars = forall(postage, {
  when: sendable,
  ensures: (parcel) => postage(parcel) < 6_000,
});

export const turningAParcelChangesNothing = forall(chargeableGrams, {
  when: (grams, sides) => isIntegerIn(grams, 1, 30_000) && sides.every((side) => isIntegerIn(side, 1, 200)),
  ensures: (grams, [a, b, c]) => chargeableGrams(grams, [a, b, c]) === chargeableGrams(grams, [c, a, b]),
});
