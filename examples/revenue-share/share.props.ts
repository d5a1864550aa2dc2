import { forall } from "eutaxy/spec";
import { paidOut } from "./share";

export const neverPaysMoreThanThePot = forall(paidOut, {
  when: (pot, weights) => pot >= 0n && weights.every((weight) => weight >= 0n),
  ensures: (pot, weights) => paidOut(pot, weights) <= pot,
});
