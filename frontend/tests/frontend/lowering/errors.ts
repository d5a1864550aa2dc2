class Overdrawn extends Error {}

function debit(balance: bigint, amount: bigint): bigint {
  if (amount > balance) throw new Overdrawn(`short by ${amount - balance}`);
  return balance - amount;
}

export function f(balance: bigint, times: number): bigint {
  try {
    return times > 0 ? f(debit(balance, 5n), times - 1) : balance;
  } catch (error) {
    if (error instanceof Overdrawn) return 0n;
    throw error;
  }
}
