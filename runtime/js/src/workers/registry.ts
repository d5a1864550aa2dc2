// Everything that is modelled on Cloudflare. A new binding or drive is a file, and a line here.

import { installExternals } from "../outside/externals.ts";
import { installCache, replaceCaches } from "./cache/index.ts";
import { installD1 } from "./d1/index.ts";
import { installCron } from "./drives/cron.ts";
import { installHttp } from "./drives/http.ts";
import { installRpcDrive } from "./drives/rpc.ts";
import { installWebSocketDrive } from "./drives/websocket.ts";
import { installObjects } from "./objects/index.ts";
import { installKv } from "./kv/index.ts";
import type { Platform } from "./platform.ts";
import { installQueues } from "./queues/index.ts";
import { installR2 } from "./r2/index.ts";
import { installScripts, installServices } from "./services/index.ts";
import { installWebSockets } from "./sockets/api.ts";
import { installAnalytics } from "./small/analytics.ts";
import { installConstants } from "./small/constants.ts";
import { installRateLimits } from "./small/rate-limit.ts";
import { installUnmodelled, refuseUnmodelledGlobals } from "./unmodelled.ts";
import { installVariables } from "./variables.ts";
import { installWorkflows } from "./workflows/index.ts";

/** Called once, in order. A binding goes to the first that claims it. */
export const MODELS: readonly ((platform: Platform) => void)[] = [
  installVariables,
  installExternals,
  installScripts,
  installD1,
  installQueues,
  installObjects,
  installKv,
  installR2,
  installCache,
  installRateLimits,
  installAnalytics,
  installConstants,
  installWorkflows,
  // After every model that adds to `ctx.exports`.
  installServices,
  installHttp,
  installRpcDrive,
  installCron,
  installWebSocketDrive,
  // Last, for whatever is left.
  installUnmodelled,
];

/** Called once, before any of the user's code loads, to replace globals. */
export const GLOBALS: readonly (() => void)[] = [refuseUnmodelledGlobals, installWebSockets, replaceCaches];
