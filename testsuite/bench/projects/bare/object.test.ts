import { env } from "cloudflare:test";
import { expect } from "vitest";
import { loop, post } from "./loop";
import worker from "./worker";

// A new name is the cheapest reset: it gives an object with no memory and no storage.
loop(async (run) => {
  const reserve = async (orderId, count) => (await worker.fetch(post(`/shelves/${run}`, { orderId, count }), env)).json();
  const answers = await Promise.all([reserve("o1", 7), reserve("o2", 6)]);
  expect(answers.filter((answer) => answer.reserved).length).toBe(1);
});
