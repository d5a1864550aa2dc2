export interface Split {
  readonly feeCents: number;
  readonly netCents: number;
}

const RATE_BASIS_POINTS = 290;
const FIXED_CENTS = 30;

/** We keep 2.9% and 30 cents, but never more than was paid. */
export function splitPayment(amountCents: number): Split {
  const listPrice = Math.floor((amountCents * RATE_BASIS_POINTS) / 10_000) + FIXED_CENTS;
  const feeCents = Math.min(listPrice, amountCents);
  return { feeCents, netCents: amountCents - feeCents };
}
