// Both renders fail, the lease is given up before the fallback runs, and a second message claims it meanwhile.
import { admit, farewell, post, succeeds, write, type Env } from "./shared";

export default {
  async queue(batch, env) {
    for (const { id, body } of batch.messages) {
      await admit(env, id);
      const claim = "UPDATE reports SET owner = ? WHERE id = ? AND owner IS NULL AND done = 0";
      if (!(await write(env, claim, id, body.report))) continue;

      const render = () => succeeds(post("https://render.service.example/pdf", body));
      if (!(await render()) && !(await render())) {
        await write(env, "UPDATE reports SET owner = NULL WHERE id = ?", body.report);
        await post("https://render.service.example/plain-text", body);
      }
      await write(env, "UPDATE reports SET done = 1 WHERE id = ?", body.report);
      await post("https://publish.example/reports", body);
      await farewell(env, id);
    }
  },
} satisfies ExportedHandler<Env, { report: string }>;
