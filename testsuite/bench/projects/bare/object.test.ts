import { env, runInDurableObject } from "cloudflare:test";
import { expect } from "vitest";
import { loop, post } from "./loop";
import worker from "./worker";

const shelf = env.SHELF.getByName("a");

// The object keeps nothing in memory, so emptying its storage resets it, and costs far less than a new object.
loop(async () => {
  const reserve = async (orderId, count) => (await worker.fetch(post("/shelves/a", { orderId, count }), env)).json();
  const answers = await Promise.all([reserve("o1", 7), reserve("o2", 6)]);
  expect(answers.filter((answer) => answer.reserved).length).toBe(1);
  await runInDurableObject(shelf, (_, state) => state.storage.delete(["taken", "order:o1", "order:o2"]));
});
