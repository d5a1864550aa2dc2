// `cloudflare:email`, which a bare workerd lacks. A script for the binding receives the message.

import { overriding } from "../../ambient/node-modules.ts";

class EmailMessage {
  readonly from: string;
  readonly to: string;
  readonly raw: string | ReadableStream;

  constructor(from: string, to: string, raw: string | ReadableStream) {
    this.from = from;
    this.to = to;
    this.raw = raw;
  }
}

export const cloudflareEmail = overriding(() => ({ EmailMessage }));
