import { forall, isIntegerIn } from "eutaxy/spec";
import { splitPayment } from "./fees";

const isAmount = (cents: number): boolean => isIntegerIn(cents, 0, 100_000_000_000);

export const noCentIsLost = forall(splitPayment, {
  when: (amountCents) => isAmount(amountCents),
  ensures: (amountCents) => {
    const { feeCents, netCents } = splitPayment(amountCents);
    return feeCents + netCents === amountCents;
  },
});

export const nobodyOwesMoney = forall(splitPayment, {
  when: (amountCents) => isAmount(amountCents),
  ensures: (amountCents) => {
    const { feeCents, netCents } = splitPayment(amountCents);
    return feeCents >= 0 && netCents >= 0;
  },
});

export const payingMoreNeverNetsLess = forall(splitPayment, {
  when: (amountCents) => isAmount(amountCents),
  ensures: (amountCents) => splitPayment(amountCents + 1).netCents >= splitPayment(amountCents).netCents,
});
