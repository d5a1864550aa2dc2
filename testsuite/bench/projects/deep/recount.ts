// The batch fails twice, and another vote lands between the fallback's count and its write.
import { admit, farewell, status, succeeds, write, type Env } from "./shared";

export default {
  async fetch(request, env) {
    const { voter } = await request.json<{ voter: string }>();
    await admit(env, voter);
    const count = "UPDATE totals SET votes = votes + 1 WHERE NOT EXISTS (SELECT 1 FROM votes WHERE voter = ?)";
    const record = "INSERT OR IGNORE INTO votes VALUES (?)";
    const vote = () => succeeds(env.DB.batch([count, record].map((sql) => env.DB.prepare(sql).bind(voter))));
    if (!(await vote()) && !(await vote())) {
      await write(env, record, voter);
      const votes = await env.DB.prepare("SELECT count(*) AS votes FROM votes").first("votes");
      await write(env, "UPDATE totals SET votes = ?", votes);
    }
    await farewell(env, voter);
    return status(200);
  },
} satisfies ExportedHandler<Env>;
