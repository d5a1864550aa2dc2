// An endpoint that answers from the scenario's script.

import type { Script } from "../../api/cloudflare/setup.ts";
import { messageOf } from "../../kernel/errors.ts";
import { freezeReply, readRequest, responseOf, scriptedReply } from "../../outside/bodies.ts";
import type { Endpoint, Incoming } from "./calls.ts";

export const lostConnection = (): Error => Object.assign(new Error("Network connection lost."), { retryable: true });

/** `setup` is how the scenario wrote it, for messages: `service("AI")`. */
export function scriptedEndpoint(target: string, script: Script, setup: string, args?: object): Endpoint {
  const { methods = {}, fetch: responses = [] } = script;

  function accept(incoming: Incoming): void {
    const { op, run, call } = incoming;
    const giveUp = (what: string, addition: string): Promise<never> => {
      run.giveUp(
        "unsupported_api",
        `${setup} has no answer for ${what}. Add ${addition} to its script.`,
        call.entry.site,
      );
      return new Promise(() => {});
    };
    const fetch = async (incomingRequest: Request): Promise<Response> => {
      const request = await readRequest(incomingRequest);
      const { method, path } = request;
      const reply = scriptedReply(responses, request);
      if (reply) return responseOf(freezeReply(reply));
      return giveUp(`${method} ${path}`, `fetch: [{ method: "${method}", path: "${path}", body: ... }]`);
    };
    if (op === "fetch") return incoming.answerFrom({ fetch });

    const scripted = Object.hasOwn(methods, op) ? methods[op] : undefined;
    if (!scripted) return void giveUp(`${op}()`, `methods: { ${JSON.stringify(op)}: { returns: ... } }`);
    const method = (...given: unknown[]): unknown => {
      if (typeof scripted !== "function") {
        if ("throws" in scripted) throw new Error(scripted.throws);
        return scripted.returns;
      }
      try {
        return scripted(...given);
      } catch (error) {
        throw new Error(messageOf(error));
      }
    };
    // A name such as `quota.check` stands for a member of a member.
    incoming.answerFrom(op.split(".").reduceRight((member: object, name) => ({ [name]: member }), method));
  }

  return { target, args, transient: lostConnection, lost: lostConnection, accept };
}
