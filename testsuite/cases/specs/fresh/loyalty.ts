type Points = bigint & { readonly __unit?: "points" };

export type Activity = { type: "earn"; points: Points } | { type: "spend"; points: Points } | { type: "expire" };

export interface Wallet {
  balance: bigint;
  lifetime: bigint;
}

export function record(wallet: Wallet, activity: Activity): Wallet {
  switch (activity.type) {
    case "earn":
      return activity.points > 0n ? { balance: wallet.balance + activity.points, lifetime: wallet.lifetime + activity.points } : wallet;
    case "spend":
      return activity.points > 0n && activity.points <= wallet.balance ? { ...wallet, balance: wallet.balance - activity.points } : wallet;
    case "expire":
      return { ...wallet, balance: wallet.balance / 2n };
  }
}

export const walletAfter = (history: readonly Activity[]): Wallet => history.reduce(record, { balance: 0n, lifetime: 0n });

export const tier = ({ lifetime }: Wallet) => (lifetime > 250_000n ? "gold" : lifetime < 250_000n && lifetime >= 40_000n ? "silver" : "member");

export function referralBonus(depth: number): number {
  return depth <= 0 ? 0 : 100 + referralBonus(depth - 1);
}
