import { DurableObject } from "cloudflare:workers";

export class Room extends DurableObject {
  readonly names = new Map<WebSocket, string>();

  constructor(ctx: DurableObjectState, env: Cloudflare.Env) {
    super(ctx, env);
    ctx.storage.sql.exec(
      "CREATE TABLE IF NOT EXISTS messages (author TEXT, text TEXT, at TEXT DEFAULT CURRENT_TIMESTAMP)",
    );
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong"));
    for (const socket of ctx.getWebSockets()) this.names.set(socket, socket.deserializeAttachment().name);
  }

  override fetch(request: Request): Response {
    const name = new URL(request.url).searchParams.get("name")!;
    const [client, server] = Object.values(new WebSocketPair());
    this.ctx.acceptWebSocket(server!, [name]);
    server!.serializeAttachment({ name });
    this.names.set(server!, name);
    return new Response(null, { status: 101, webSocket: client });
  }

  override webSocketMessage(socket: WebSocket, message: string): void {
    const said = { author: this.names.get(socket) ?? "somebody", text: JSON.parse(message).text };
    this.store(said);
    this.broadcast(said);
  }

  override webSocketClose(socket: WebSocket, code: number): void {
    this.names.delete(socket);
    socket.close(code, "Goodbye");
  }

  store({ author, text }: { author: string; text: string }): void {
    this.ctx.storage.sql.exec("INSERT INTO messages (author, text) VALUES (?, ?)", author, text);
  }

  broadcast(said: object): void {
    for (const socket of this.ctx.getWebSockets())
      if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(said));
  }
}

export default {
  fetch(request: Request, env: { ROOM: DurableObjectNamespace<Room> }) {
    if (request.headers.get("Upgrade") !== "websocket") return new Response("Expected a WebSocket", { status: 426 });
    return env.ROOM.getByName("lobby").fetch(request);
  },
};
