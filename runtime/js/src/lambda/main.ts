// The executor's entry point in Node.

// oxlint-disable-next-line no-unassigned-import -- it must replace `process.env` before any other module sees it
import "./environment.ts";
import { createServer as createHttpServer } from "node:http";
import { text } from "node:stream/consumers";
import { runInThisContext } from "node:vm";
import { installAmbient } from "../ambient/index.ts";
import type { Bundle } from "../kernel/bundle.ts";
import { createServer } from "../kernel/server.ts";
import { installFetch } from "../outside/externals.ts";
import { Account } from "./account.ts";
import { LambdaFunction } from "./function.ts";
import { moduleModel } from "./modules.ts";
import { installRuntime, whenQuiet } from "./runtime.ts";

installRuntime();
installAmbient();
installFetch(
  () => new TypeError("fetch failed", { cause: Object.assign(new Error("other side closed"), { code: "ECONNRESET" }) }),
);

const answer = createServer<unknown>({
  evaluate: ({ code, name }) => runInThisContext(code, { filename: name }) as Bundle,
  importReal: (specifier) => import(specifier),
  moduleModel,
  whenQuiet,
  makeWorld(scenario, _manifest, [program]) {
    const handler = scenario.input.worker?.handler ?? "handler";
    return new Account(scenario, new LambdaFunction(handler, program!.bundle, program!.loader));
  },
});

// The host keeps one connection for as long as it likes, and a batch takes as long as it takes.
createHttpServer({ keepAliveTimeout: 0, requestTimeout: 0, headersTimeout: 0 }, async (request, response) => {
  response.end(await answer(await text(request)));
}).listen({ fd: 0 });
