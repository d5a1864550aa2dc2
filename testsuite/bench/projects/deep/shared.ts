// Each Worker here has one bug, which needs two or three faults and a race.

export interface Env {
  DB: D1Database;
}

export async function post(url: string, body: object): Promise<Response> {
  const response = await fetch(url, { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${url} answered ${response.status}`);
  return response;
}

export async function succeeds(work: Promise<unknown>): Promise<boolean> {
  return work.then(
    () => true,
    () => false,
  );
}

/** The number of rows that changed. */
export async function write(env: Env, sql: string, ...params: unknown[]): Promise<number> {
  const { meta } = await env.DB.prepare(sql).bind(...params).run();
  return meta.changes;
}

export async function admit(env: Env, actor: string): Promise<void> {
  await post("https://auth.service.example/verify", { actor });
  await post("https://limits.service.example/take", { actor });
  await write(env, "INSERT OR IGNORE INTO audit VALUES (?, 'admitted')", actor);
}

export async function farewell(env: Env, actor: string): Promise<void> {
  await post("https://mail.service.example/send", { actor });
  await write(env, "INSERT OR IGNORE INTO audit VALUES (?, 'served')", actor);
}

export const status = (code: number) => new Response(null, { status: code });
