// The standard WebSocket API: a Worker checks each frame and passes it on to an object, over a second socket.

import { DurableObject } from "cloudflare:workers";

export class Auction extends DurableObject {
  override fetch(): Response {
    const { 0: client, 1: server } = new WebSocketPair();
    server.accept();
    server.addEventListener("message", async ({ data }) => {
      const { bid } = JSON.parse(data as string);
      await fetch("https://credit.example/check", { method: "POST", body: data as string });
      const highest = (await this.ctx.storage.get<number>("highest")) ?? 0;
      if (bid <= highest) return;
      await this.ctx.storage.put("highest", bid);
      server.send(JSON.stringify({ leading: bid }));
    });
    return new Response(null, { status: 101, webSocket: client });
  }
}

export default {
  async fetch(request: Request, env: { AUCTION: DurableObjectNamespace<Auction> }) {
    const upstream = (await env.AUCTION.getByName("lot-1").fetch(request)).webSocket!;
    const { 0: client, 1: server } = new WebSocketPair();
    upstream.accept();
    server.accept();
    server.onmessage = ({ data }) => JSON.parse(data).bid > 0 && upstream.send(data);
    upstream.addEventListener("message", ({ data }) => server.send(data));
    upstream.addEventListener("close", () => server.close(1011, "The auction went away"));
    return new Response(null, { status: 101, webSocket: client });
  },
};
