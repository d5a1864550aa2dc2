interface Env {
  BOOKMARKS: KVNamespace;
}

async function bookmarksOf(env: Env, user: string): Promise<string[]> {
  return (await env.BOOKMARKS.get<string[]>(user, "json")) ?? [];
}

async function save(env: Env, user: string, url: string): Promise<void> {
  const urls = new Set(await bookmarksOf(env, user)).add(url);
  await env.BOOKMARKS.put(user, JSON.stringify([...urls]));
}

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const user = new URL(request.url).pathname;
    if (request.method === "GET") return Response.json(await bookmarksOf(env, user));
    await save(env, user, (await request.json<{ url: string }>()).url);
    return new Response(null, { status: 204 });
  },
};
