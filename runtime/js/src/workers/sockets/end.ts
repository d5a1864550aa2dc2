// One end of a WebSocket. The Worker's code holds a real `WebSocket` object, which `api.ts` makes stand for an end:
// nothing else can go in a `Response`.

import { performNow } from "../../kernel/effect.ts";
import { captureSite } from "../../kernel/errors.ts";
import type { Invocation } from "../../kernel/invocation.ts";
import type { Run } from "../../kernel/run.ts";
import { parseBody } from "../../outside/bodies.ts";
import type { Origin } from "../objects/instance.ts";

export interface Close {
  readonly code: number;
  readonly reason: string;
  readonly wasClean: boolean;
}

export type Frame = { readonly data: string | ArrayBuffer } | Close;

/** Told whether the handler of a frame returned, with its writes durable. */
export type Handled = (succeeded: boolean) => void;

/** Whoever accepted an end, and gets its frames. */
export interface Holder {
  readonly hibernates: boolean;
  receive(end: End, frame: Frame, origin: Origin, handled: Handled): void;
}

export const NO_STATUS = 1005;
const BROKEN_OFF: Close = {
  code: 1006,
  reason: "WebSocket disconnected without sending Close frame.",
  wasClean: false,
};
/** What frames between two parts of the simulated system are logged under. */
const INTERNAL = "WebSocket:internal";

const NativePair = WebSocketPair;
const endsByHandle = new WeakMap<object, End>();
const endsByRun = new WeakMap<Run, End[]>();

export const endOf = (handle: unknown): End | undefined => endsByHandle.get(handle as object);

export function loggedFrame(frame: Frame): object {
  if (!("data" in frame)) return { code: frame.code, reason: frame.reason };
  const { data } = frame;
  return { data: typeof data === "string" ? (parseBody(data, undefined) ?? data) : [...new Uint8Array(data)] };
}

export class End {
  readonly run: Run;
  /** The event during which it was made. */
  readonly origin: Origin;
  peer: End = this;
  holder: Holder | undefined;
  /** For an end that a driven client holds: `WebSocket:<connection>`. */
  target: string | undefined;
  hasSentClose = false;
  hasGotClose = false;
  /** Its holder died. */
  isGone = false;
  attachment: { readonly value: unknown } | undefined;

  constructor(run: Run, origin: Origin) {
    this.run = run;
    this.origin = origin;
  }

  static pair(maker: Invocation): InstanceType<typeof WebSocketPair> {
    const { run } = maker;
    const pair = new NativePair();
    const [first, second] = [new End(run, maker), new End(run, maker)];
    [first.peer, second.peer] = [second, first];
    endsByHandle.set(pair[0], first).set(pair[1], second);
    endsByRun.set(run, [...(endsByRun.get(run) ?? []), first, second]);
    return pair;
  }

  /** Breaks off the ends that were made for an invocation of this name and that nobody took. */
  static dropUnclaimed(run: Run, name: string): void {
    for (const end of endsByRun.get(run) ?? []) if (!end.holder && end.origin.name === name) end.disconnect();
  }

  get isClosed(): boolean {
    return this.isGone || (this.hasSentClose && this.hasGotClose);
  }

  /** Another object for the same end, as an object gets when it wakes. */
  newHandle(): WebSocket {
    const handle = new NativePair()[0];
    endsByHandle.set(handle, this);
    return handle;
  }

  /** Both ends' states decide what the steps of either may do. */
  touch(): void {
    this.run.touch("WebSocket", this.origin.name, "write");
  }

  /** Sends a frame, behind the sender's output gate. With no sender it is the runtime's own, and meets no fault. */
  transmit(frame: Frame, origin: Origin, sender?: Invocation): void {
    const { run, peer } = this;
    if (sender?.isDead || this.isGone) return;
    if (!("data" in frame)) this.hasSentClose = true;
    const op = "data" in frame ? "message" : "close";
    const site = sender && run.settings.log ? captureSite() : undefined;
    const gate = sender?.gate?.outbound();
    this.touch();
    if (sender) sender.pending++;
    const deliver = (): void => {
      const subject = { target: peer.target ?? INTERNAL, op };
      const args = loggedFrame(frame);
      if (!sender) {
        if (!this.target) run.record(origin, subject, args, {});
        return peer.arrive(frame, origin);
      }
      performNow(
        { ...subject, args, site, apply: (call) => (peer.arrive(frame, origin), call.done(undefined, {})) },
        sender,
      );
    };
    run.agenda.add({
      address: run.point(origin.name, { target: "WebSocket", op }).index("leave"),
      thread: origin.thread,
      owner: sender,
      lane: this,
      silent: true,
      when: () => (peer.holder !== undefined || peer.isGone) && (!gate || gate()),
      run: () => {
        this.touch();
        if (sender) sender.pending--;
        if (!peer.isGone && !peer.hasGotClose) deliver();
      },
    });
  }

  arrive(frame: Frame, origin: Origin, handled: Handled = () => {}): void {
    this.touch();
    if (this.isGone) return handled(false);
    if (!("data" in frame)) this.hasGotClose = true;
    this.holder!.receive(this, frame, origin, handled);
  }

  /** Answers a close frame with one of its own, unless it has sent one already. */
  echoClose(close: Close, origin: Origin): void {
    if (close.wasClean && !this.hasSentClose) this.transmit(close, origin);
    this.hasSentClose = true;
  }

  /** The other end hears of it after the frames that got out. */
  disconnect(): void {
    if (this.isGone) return;
    this.transmit(BROKEN_OFF, this.origin);
    this.isGone = true;
  }
}
