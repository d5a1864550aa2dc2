export function totalWeight(weights: readonly bigint[]): bigint {
  let total = 0n;
  for (const weight of weights) total += weight;
  return total;
}

/** What leaves the pot when each partner gets a share by weight, rounded down to a cent. */
export function paidOut(pot: bigint, weights: readonly bigint[]): bigint {
  const whole = totalWeight(weights);
  if (whole <= 0n) return 0n;
  return totalWeight(weights.map((weight) => (pot * weight) / whole));
}
