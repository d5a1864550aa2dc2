interface Env {
  BOOKMARKS: KVNamespace;
}

async function bookmarksOf(env: Env, user: string): Promise<string[]> {
  const urls: string[] = [];
  for (let cursor: string | undefined; ;) {
    const page = await env.BOOKMARKS.list({ prefix: `${user}/`, cursor });
    urls.push(...page.keys.map(({ name }) => name.slice(user.length + 1)));
    if (page.list_complete) return urls;
    cursor = page.cursor;
  }
}

async function save(env: Env, user: string, url: string): Promise<void> {
  // A write that depends on no read cannot be misled by a stale one.
  await env.BOOKMARKS.put(`${user}/${url}`, JSON.stringify(url));
}

export default {
  async fetch(request: Request, env: Env): Promise<Response> {
    const user = new URL(request.url).pathname;
    if (request.method === "GET") return Response.json(await bookmarksOf(env, user));
    await save(env, user, (await request.json<{ url: string }>()).url);
    return new Response(null, { status: 204 });
  },
};
