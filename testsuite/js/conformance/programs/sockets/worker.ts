import { hooks, inside, until } from "../../inside.ts";
import { attemptAll, serve } from "../../serve.ts";

export { Host } from "../../inside.ts";

type Env = { HOST: any };

const fresh = (): any => new WebSocketPair()[0];
const opened = (socket = fresh()): any => (socket.accept(), socket);

/** Accepts a socket, and notes what comes of it. */
function listen(socket: any, options?: object): any[] {
  const heard: any[] = [];
  socket.binaryType = "arraybuffer";
  socket.accept(options);
  socket.addEventListener("message", ({ data }: MessageEvent) => heard.push(data));
  socket.addEventListener("close", ({ code, reason, wasClean }: CloseEvent) =>
    heard.push({ code, reason, wasClean, state: socket.readyState }),
  );
  return heard;
}

/** Has an object accept hibernating sockets, tagged with the parts of their path. */
function room(env: Env, id: string, handlers: Record<string, (...args: any[]) => unknown>) {
  const fetch = (ctx: any, request: Request) => {
    const { 0: client, 1: server } = new WebSocketPair();
    const tags = new URL(request.url).pathname.split("/").slice(1);
    ctx.acceptWebSocket(server, tags);
    server.serializeAttachment({ name: tags[0] });
    server.send("welcome");
    return new Response(null, { status: 101, webSocket: client });
  };
  hooks.set(id, { fetch, ...handlers });
  const stub = env.HOST.getByName(id);
  const join = async (path: string) => {
    const { webSocket } = await stub.fetch(`https://object/${path}`, { headers: { upgrade: "websocket" } });
    return { socket: webSocket, heard: listen(webSocket) };
  };
  return { stub, join };
}

export default serve<Env>({
  surface: { WebSocket: fresh },

  programs: {
    "bad use of a socket": () =>
      attemptAll(
        () => fresh().send("x"),
        () => fresh().close(),
        () => opened().send(),
        () => opened().accept(),
        ...[999, 1001, 1004, 1005, 1006, 1015, 4999, 5000].map((code) => () => opened().close(code)),
        () => opened().close(undefined, "why"),
        () => opened().close(1000, "x".repeat(124)),
        () => [opened()].map((socket) => (socket.close(), socket.close(), socket.readyState)),
        () => [opened()].map((socket) => (socket.close(), socket.send("x"))),
        () => fresh().deserializeAttachment(),
        () => fresh().serializeAttachment("x".repeat(17_000)),
        () => fresh().serializeAttachment(Symbol("s")),
        () => [fresh() instanceof WebSocket, fresh().readyState],
      ),

    "bad use of hibernation": ({ env, id }) =>
      inside(env.HOST.getByName(id), (ctx) =>
        attemptAll(
          () => ctx.acceptWebSocket({}),
          () => ctx.acceptWebSocket(opened()),
          () => ctx.getTags(fresh()),
          () =>
            ctx.acceptWebSocket(
              fresh(),
              Array.from({ length: 11 }, (_, tag) => `${tag}`),
            ),
          () => ctx.acceptWebSocket(fresh(), ["x".repeat(257)]),
          () => [fresh()].map((socket) => (ctx.acceptWebSocket(socket), socket.accept())),
          () => ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("a", "b".repeat(2049))),
          () => ctx.setHibernatableWebSocketEventTimeout(1e9),
          () => [ctx.getWebSocketAutoResponse(), ctx.getHibernatableWebSocketEventTimeout()],
          () => (ctx.setHibernatableWebSocketEventTimeout(500), ctx.getHibernatableWebSocketEventTimeout()),
        ),
      ),

    async "frames wait for accept, and keep their order"() {
      const { 0: near, 1: far } = new WebSocketPair();
      const answers = listen(near);
      const bytes = new Uint8Array([1, 2, 3]);
      for (const message of ["text", bytes.subarray(1), 5]) near.send(message as string);
      bytes.fill(0);
      near.close(4000, "done");
      await scheduler.wait(5);
      const heard = listen(far);
      await until(() => answers.length > 0);
      return [heard, answers];
    },

    async "a half-open socket can still send"() {
      const { 0: near, 1: far } = new WebSocketPair();
      const [answers, heard] = [listen(near), listen(far, { allowHalfOpen: true })];
      near.close();
      await until(() => heard.length > 0);
      far.send("last words");
      far.close(1000, "now");
      await until(() => answers.length > 1);
      return [heard, answers];
    },

    async "listeners can be removed"() {
      const [near, far] = Object.values(new WebSocketPair()).map((socket) => opened(socket));
      const heard: string[] = [];
      const removed = () => heard.push("removed");
      far.addEventListener("message", removed);
      far.removeEventListener("message", removed);
      far.addEventListener("message", () => heard.push("once"), { once: true });
      far.addEventListener("message", {
        handleEvent: (event: MessageEvent) => heard.push(`${event.data} ${event.target === far}`),
      });
      near.send("a");
      near.send("b");
      await until(() => heard.includes("b true"));
      return heard;
    },

    async "tags, attachments and messages"({ env, id }) {
      const { stub, join } = room(env, id, {
        message: (ctx, socket, data) =>
          socket.send(JSON.stringify([socket.deserializeAttachment(), ctx.getTags(socket), data.constructor.name])),
      });
      const [first] = [await join("ada/red/red"), await join("bo/red"), await join("cy/blue")];
      first.socket.send("text");
      first.socket.send(new Uint8Array(1));
      await until(() => first.heard.length === 3);
      const names = (ctx: any, tag?: string) =>
        ctx.getWebSockets(tag).map((socket: WebSocket) => socket.deserializeAttachment().name);
      return [first.heard, await inside(stub, (ctx) => [names(ctx), names(ctx, "red"), names(ctx, "none")])];
    },

    async "an auto-response does not reach the handler"({ env, id }) {
      const { stub, join } = room(env, id, { message: (_, socket, data) => socket.send(`handled ${data}`) });
      const { socket, heard } = await join("ada");
      const stamp = () =>
        inside(stub, (ctx) => ctx.getWebSocketAutoResponseTimestamp(ctx.getWebSockets()[0]) instanceof Date);
      await inside(stub, (ctx) => ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair("ping", "pong")));
      const before = await stamp();
      socket.send("ping");
      await until(() => heard.length === 2);
      return [heard, before, await stamp()];
    },

    async "the client closes"({ env, id }) {
      const seen: unknown[] = [];
      const { stub, join } = room(env, id, {
        close: (ctx, socket, ...details) =>
          seen.push(details, socket.readyState, ctx.getWebSockets().length, socket.close(1000, "and you")),
      });
      const { socket, heard } = await join("ada");
      socket.close(4001, "bye");
      await until(() => heard.length === 2 && seen.length > 0);
      await until(() => inside(stub, (ctx) => ctx.getWebSockets().length === 0));
      return [seen, heard];
    },

    async "the object closes"({ env, id }) {
      const seen: unknown[] = [];
      const { join } = room(env, id, {
        message: (ctx, socket) => seen.push(socket.close(4002, "out"), socket.readyState, ctx.getWebSockets().length),
        close: (_, socket, ...details) => seen.push(details, socket.readyState),
      });
      const { socket, heard } = await join("ada");
      socket.send("rude");
      await until(() => seen.length === 5);
      return [seen, heard];
    },

    async "a handler that throws leaves the socket open"({ env, id }) {
      const { join } = room(env, id, { message: (_, socket, data) => socket.send(JSON.parse(data)) });
      const { socket, heard } = await join("ada");
      socket.send("not JSON");
      socket.send("7");
      await until(() => heard.length === 2);
      return heard;
    },
  },
});
