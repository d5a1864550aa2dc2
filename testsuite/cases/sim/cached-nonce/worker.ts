interface Env {
  DB: D1Database;
  LIMITER: RateLimit;
  USAGE: AnalyticsEngineDataset;
}

/** True for the first use of a token. */
async function claim(request: Request, _env: Env): Promise<boolean> {
  const used = await caches.open("used-links");
  if (await used.match(request)) return false;
  await used.put(request, new Response("used", { headers: { "Cache-Control": "max-age=900" } }));
  return true;
}

export default {
  async fetch(request, env): Promise<Response> {
    const { success } = await env.LIMITER.limit({ key: request.headers.get("CF-Connecting-IP") ?? "" });
    if (!success) return new Response("Slow down", { status: 429 });
    if (!(await claim(request, env))) return new Response("This link has been used", { status: 410 });
    env.USAGE.writeDataPoint({ blobs: ["sign-in"], doubles: [1] });
    return new Response("Welcome", { headers: { "Set-Cookie": `sid=${crypto.randomUUID()}` } });
  },
} satisfies ExportedHandler<Env>;
