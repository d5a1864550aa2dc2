import type Audit from "./audit/index";

export default {
  async fetch(request: Request, env: { AUDIT: Service<Audit> }): Promise<Response> {
    const { id, tenant } = await request.json<{ id: string; tenant: string }>();
    using trail = await env.AUDIT.open(tenant);
    await trail.append(id, { action: "export" });
    return Response.json({ audit: `api/${tenant}/${id}` });
  },
};
