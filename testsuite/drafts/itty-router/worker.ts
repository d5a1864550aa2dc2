import { AutoRouter, withContent } from "itty-router";

const router = AutoRouter({ base: "/api" });

router
  .get("/todos", (_, env) => env.KV.list())
  .post("/todos/:list", withContent, ({ content, params }, env) => env.KV.put(params.list, `${content.title} ${content.dueAt}`))
  .delete("/todos/:list", ({ list }, env) => env.KV.delete(list));

export default { ...router };
