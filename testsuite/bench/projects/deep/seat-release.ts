// Both charges fail, the release is ambiguous, and another guest takes the seat before the release is forced.
import { admit, farewell, post, status, succeeds, write, type Env } from "./shared";

export default {
  async fetch(request, env) {
    const { guest } = await request.json<{ guest: string }>();
    await admit(env, guest);
    const held = await write(env, "UPDATE seats SET holder = ?1 WHERE id = 'a1' AND (holder IS NULL OR holder = ?1)", guest);
    if (!held) return status(409);

    const charge = () => succeeds(post("https://pay.service.example/charges", { guest }));
    if ((await charge()) || (await charge())) {
      await farewell(env, guest);
      return status(200);
    }
    try {
      await write(env, "UPDATE seats SET holder = NULL WHERE id = 'a1' AND holder = ?", guest);
    } catch {
      await write(env, "UPDATE seats SET holder = NULL WHERE id = 'a1'");
    }
    return status(402);
  },
} satisfies ExportedHandler<Env>;
