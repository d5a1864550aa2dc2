// The charge is ambiguous, its lookup fails, and a cancellation slips in while the order is briefly open again.
import { admit, farewell, post, status, succeeds, write, type Env } from "./shared";

const move = (env: Env, from: string, to: string) =>
  write(env, "UPDATE orders SET status = ?2 WHERE id = 'o1' AND status IN (?1, ?2)", from, to);

async function pay(env: Env): Promise<Response> {
  if (!(await move(env, "open", "charging"))) return status(409);
  if (!(await succeeds(post("https://bank.example/charges", { order: "o1" })))) {
    if (!(await succeeds(post("https://bank.example/lookups", { order: "o1" })))) {
      await move(env, "charging", "open");
      await post("https://pager.service.example/alerts", { order: "o1" });
      await move(env, "open", "charging");
    }
    return status(503);
  }
  await move(env, "charging", "paid");
  return status(200);
}

export default {
  async fetch(request, env) {
    const { pathname } = new URL(request.url);
    await admit(env, pathname);
    const response = pathname === "/pay" ? await pay(env) : status((await move(env, "open", "cancelled")) ? 200 : 409);
    await farewell(env, pathname);
    return response;
  },
} satisfies ExportedHandler<Env>;
