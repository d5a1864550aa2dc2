// A body that passes from one Worker to another. It streams through, and the log gets a copy if it is complete at once.

import { Buffer } from "node:buffer";
import { parseBody } from "../../outside/bodies.ts";

const MAX_LOGGED_BYTES = 2 ** 20;

export class PassingBody {
  /** All of it has left its writer, or its reader has given up. */
  isRead = false;
  readonly #copy: ReadableStreamDefaultReader<Uint8Array>;
  #isWanted = true;

  /** Fills in `logged.body` during this turn. */
  constructor(message: Request | Response, logged: { body: unknown }) {
    this.#copy = message.clone().body!.getReader();
    logged.body = "[stream]";
    // A body that breaks off is an error for its real reader to meet.
    this.#log(logged, message.headers.get("content-type")).catch(() => {});
  }

  /** From now on only the real reader pulls, and can cancel. */
  stopLogging(): void {
    if (this.isRead) return;
    this.#isWanted = false;
    this.#copy.cancel().catch(() => {});
  }

  /** The response for the caller. If it is still being written, `isRead` follows the caller's reading. */
  handOver(response: Response): Response {
    if (this.isRead) return response;
    this.stopLogging();
    const source = response.body!.getReader();
    const body = new ReadableStream({
      type: "bytes",
      pull: async (controller) => {
        let chunk = await source.read();
        while (chunk.value?.byteLength === 0) chunk = await source.read();
        if (!chunk.done) return controller.enqueue(chunk.value.slice());
        this.isRead = true;
        controller.close();
        controller.byobRequest?.respond(0);
      },
      cancel: (reason) => {
        this.isRead = true;
        return source.cancel(reason);
      },
    });
    return new Response(body, response);
  }

  async #log(logged: { body: unknown }, contentType: string | null): Promise<void> {
    const chunks: Uint8Array[] = [];
    for (let size = 0; size <= MAX_LOGGED_BYTES;) {
      const { done, value } = await this.#copy.read();
      if (!this.#isWanted) return;
      if (done) {
        this.isRead = true;
        // The runtime picks a form's boundary at random.
        const isForm = contentType?.startsWith("multipart/");
        logged.body = isForm ? "[form]" : parseBody(Buffer.concat(chunks).toString(), contentType);
        return;
      }
      chunks.push(value);
      size += value.byteLength || 1;
    }
  }
}
