import { forall, isIntegerIn } from "eutaxy/spec";
import { record, referralBonus, tier, walletAfter } from "./loyalty";

export const aBalanceIsCoveredByWhatWasEarned = forall(walletAfter, {
  ensures: (history) => {
    const { balance, lifetime } = walletAfter(history);
    return balance >= 0n && balance <= lifetime;
  },
});

export const nothingDemotesSilver = forall(record, {
  when: (wallet) => tier(wallet) === "silver",
  ensures: (wallet, activity) => tier(record(wallet, activity)) !== "member",
});

export const eachLevelEarnsAHundred = forall(referralBonus, {
  when: (depth) => isIntegerIn(depth, 0, 500),
  ensures: (depth) => referralBonus(depth) === 100 * depth,
});
