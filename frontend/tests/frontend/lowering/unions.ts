type Result<T> = { ok: true; value: T } | { ok: false; error: "empty" };
type Payment = { kind: "card"; cents: number; fee?: number } | { kind: "voucher"; code: string } | null;

const ok = <T>(value: T): Result<T> => ({ ok: true, value });
const VOUCHERS: Record<string, number> = { WELCOME: 500 };

export function f(payment: Payment, floor = 0): Result<number> {
  switch (payment?.kind) {
    case "card":
      return ok(Math.max(floor, payment.cents - (payment.fee ?? 0)));
    case "voucher":
      return payment.code === "WELCOME" ? ok(VOUCHERS.WELCOME) : ok(0);
    default:
      return { ok: false, error: "empty" };
  }
}
