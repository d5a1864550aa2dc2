// Hono inside and outside the object, and drizzle over its SQL.

import { DurableObject } from "cloudflare:workers";
import { eq, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/durable-sqlite";
import { migrate } from "drizzle-orm/durable-sqlite/migrator";
import { integer, sqliteTable, text } from "drizzle-orm/sqlite-core";
import { Hono } from "hono";

const accounts = sqliteTable("accounts", { id: text().primaryKey(), balance: integer().notNull() });
const transfers = sqliteTable("transfers", { id: text().primaryKey(), amount: integer().notNull() });
const migrations = {
  journal: { entries: [{ idx: 0, when: 1, tag: "0000_transfers", breakpoints: true }] },
  migrations: { m0000: "CREATE TABLE transfers (id text PRIMARY KEY NOT NULL, amount integer NOT NULL);" },
};

type Transfer = { id: string; from: string; to: string; amount: number };

export class Bank extends DurableObject {
  db = drizzle(this.ctx.storage);
  app = new Hono().post("/transfers", async (c) => {
    const transfer = await c.req.json<Transfer>();
    try {
      this.db.transaction(() => this.move(transfer));
    } catch {
      return c.json({ error: "insufficient funds" }, 402);
    }
    return c.json({ id: transfer.id }, 201);
  });

  constructor(ctx: DurableObjectState, env: Cloudflare.Env) {
    super(ctx, env);
    void ctx.blockConcurrencyWhile(() => migrate(this.db, migrations));
  }

  move({ id, from, to, amount }: Transfer): void {
    if (this.db.select().from(transfers).where(eq(transfers.id, id)).get()) return;
    this.db.insert(transfers).values({ id, amount }).run();
    this.add(to, amount);
    this.add(from, -amount);
  }

  add(id: string, amount: number): void {
    this.db
      .update(accounts)
      .set({ balance: sql`balance + ${amount}` })
      .where(eq(accounts.id, id))
      .run();
  }

  override fetch(request: Request) {
    return this.app.fetch(request);
  }
}

export default new Hono<{ Bindings: { BANK: DurableObjectNamespace<Bank> } }>().all("*", (c) =>
  c.env.BANK.getByName("main").fetch(c.req.raw),
);
