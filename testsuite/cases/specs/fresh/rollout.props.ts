import { forall, isIntegerIn } from "eutaxy/spec";
import { allowUser, blend, countByCohort, isOn, withDefaults } from "./rollout";

export const raisingThePercentageTurnsNobodyOff = forall(isOn, {
  when: (flag, _user, bucket) => isIntegerIn(flag.percent, 0, 99) && isIntegerIn(bucket, 0, 99),
  ensures: (flag, user, bucket) => !isOn(flag, user, bucket) || isOn({ ...flag, percent: flag.percent + 1 }, user, bucket),
});

export const anAllowedUserGetsTheFeature = forall(isOn, {
  when: (flag) => flag.enabled,
  ensures: (flag, user, bucket) => isOn(allowUser(flag, user), user, bucket),
});

export const everyLimitHasAValue = forall(withDefaults, {
  ensures: (overrides) => withDefaults(overrides).retries !== undefined,
});

export const everyCohortIsCounted = forall(countByCohort, {
  when: (cohorts) => cohorts.length <= 100_000,
  ensures: (cohorts) => {
    const counts = countByCohort(cohorts);
    return cohorts.every((cohort) => (counts.get(cohort) ?? 0) >= 1);
  },
});

export const aRampEndsAtItsTarget = forall(blend, {
  when: (from, to, progress) => from >= 0 && from <= 100 && to >= 0 && to <= 100 && progress === 1,
  ensures: (from, to, progress) => blend(from, to, progress) === to,
});

export const aRampNeverGoesBelowItsStart = forall(blend, {
  when: (from, to, progress) => from >= 0 && from <= to && to <= 100 && progress >= 0 && progress <= 1,
  ensures: (from, to, progress) => blend(from, to, progress) >= from,
});

export const cohortsAreNoMoreThanUsers = forall(countByCohort, {
  ensures: (cohorts) => countByCohort(cohorts).size <= cohorts.length,
});
