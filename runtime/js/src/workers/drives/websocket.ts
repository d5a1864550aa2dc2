// The `websocket` drive: clients that connect, send their messages in order, and never reconnect.

import type { WebSocketDrive } from "../../api/cloudflare/drives.ts";
import { emit } from "../../kernel/effect.ts";
import { messageOf, ScenarioError } from "../../kernel/errors.ts";
import type { DrivenEvent } from "../../kernel/events.ts";
import type { Run } from "../../kernel/run.ts";
import type { Origin } from "../objects/instance.ts";
import type { Platform } from "../platform.ts";
import { End, endOf, loggedFrame, type Frame, type Holder } from "../sockets/end.ts";
import { GRACE_MS, type Worker } from "../worker.ts";
import { answerOf, incomingRequest } from "./http.ts";

type SocketEvent = DrivenEvent<WebSocketDrive["events"][number]>;

const HANDSHAKE = {
  upgrade: "websocket",
  connection: "Upgrade",
  "sec-websocket-version": "13",
  "sec-websocket-key": "AAAAAAAAAAAAAAAAAAAAAA==",
};
const ASSUMPTIONS = [
  "A WebSocket delivers its frames in order, each once, until it closes. A crash closes it, and its client does not reconnect.",
];

class Client implements Holder {
  readonly hibernates = false;
  readonly #run: Run;
  readonly #connection: SocketEvent;
  readonly #target: string;
  #end: End | undefined;

  constructor(run: Run, connection: SocketEvent) {
    this.#run = run;
    this.#connection = connection;
    this.#target = `WebSocket:${connection.id}`;
  }

  /** The log has the frame already. Like a browser, the client answers a close. */
  receive(end: End, frame: Frame, origin: Origin): void {
    if (!("data" in frame)) end.echoClose(frame, origin);
  }

  connect(worker: Worker, name: string): void {
    const run = this.#run;
    const event = this.#connection;
    const request = handshake(event);
    const path = new URL(request.url).pathname;
    const subject = { target: `Http:${path}`, op: "request" };
    const args = { requestId: event.id, method: "GET", path };
    const settle = (end: End | undefined): void => {
      if (event.outcome) return;
      this.#end = end && Object.assign(end, { holder: this, target: this.#target });
      end?.touch();
      End.dropUnclaimed(run, name);
      this.#finish(event, end !== undefined);
    };
    const invocation = worker.invoke(run, { name, onDeath: () => settle(undefined) });
    run.note(invocation, subject, args);
    void invocation.enter(async () => {
      let end: End | undefined;
      const answer = await answerOf(invocation, request, ({ webSocket }) => (end = endOf(webSocket)));
      if (!answer) return invocation.die("stopped");
      const respond = (): void => {
        invocation.markAnswered(GRACE_MS);
        event.response = answer;
        settle(end?.holder ? undefined : end);
      };
      emit(
        { target: subject.target, op: "response", args, apply: (call) => (respond(), call.done(undefined, answer)) },
        invocation,
      );
    });
  }

  send(event: SocketEvent, name: string): void {
    const end = this.#end;
    this.#run.touch(this.#target, undefined, "write");
    end?.touch();
    if (!end || end.hasSentClose) return this.#finish(event, false);
    const { body, isFraming, code = 1000, reason = "" } = event.data;
    const frame: Frame = isFraming
      ? { code, reason, wasClean: true }
      : { data: typeof body === "string" ? body : JSON.stringify(body) };
    const origin = { name, thread: event.id };
    const args = typeof body === "string" || isFraming ? loggedFrame(frame) : { data: body };
    if ("data" in args) event.body = args.data;
    end.hasSentClose = isFraming ?? false;
    this.#run.record(origin, { target: this.#target, op: isFraming ? "hang_up" : "send" }, args, {});
    this.#run.tick();
    end.peer.arrive(frame, origin, (succeeded) => this.#finish(event, succeeded));
  }

  /** Whether the event after `previous` may go. A socket that its server has yet to accept holds its frames back. */
  isReadyAfter(previous: SocketEvent): boolean {
    const server = this.#end?.peer;
    return (
      previous.hasStarted &&
      this.#connection.outcome !== undefined &&
      (!server || server.holder !== undefined || server.isGone)
    );
  }

  #finish(event: SocketEvent, succeeded: boolean): void {
    if (event === this.#connection) this.#run.touch(this.#target, undefined, "write");
    this.#run.events.freeSlot();
    event.finish(succeeded ? "done" : "gave_up");
  }
}

function handshake({ id, data }: SocketEvent): Request {
  try {
    return incomingRequest(data.path!.replace(/^ws(?=s?:)/i, "http"), "GET", { ...HANDSHAKE, ...data.headers });
  } catch (error) {
    throw new ScenarioError(`${id} is not a connection that can be opened: ${messageOf(error)}`);
  }
}

export function installWebSocketDrive(platform: Platform): void {
  const connections = platform.scenario.events.filter(
    ({ drive, within }) => drive.drive === "websocket" && within === undefined,
  );
  platform.add({ targets: connections.map(({ id }) => `WebSocket:${id}`), assumptions: ASSUMPTIONS, reset() {} });
  platform.drive<WebSocketDrive>("websocket", (run, _drive, events) => {
    for (const connection of events.filter(({ listed }) => listed.within === undefined)) {
      const client = new Client(run, connection);
      connection.schedule(1, 0, (name) => client.connect(platform.main, name));
      const frames = events.filter(({ listed }) => listed.within === connection.id);
      for (const [index, event] of frames.entries()) {
        event.schedule(
          1,
          0,
          (name) => client.send(event, name),
          () => client.isReadyAfter(frames[index - 1] ?? connection),
        );
      }
    }
  });
}
