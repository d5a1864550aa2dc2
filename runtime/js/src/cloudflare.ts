// `eutaxy/cloudflare`: scenarios for Workers. Every path is relative to the scenario's file.

import type { ScenarioData } from "./api/data.ts";
import type { Scenario, ScenarioInput } from "./api/types.ts";

export * from "./index.ts";
export {
  cron,
  http,
  queue,
  rpc,
  websocket,
  type Caller,
  type Computed,
  type HttpRequest,
} from "./api/cloudflare/drives.ts";
export {
  callee,
  d1Schema,
  d1Seed,
  durableObject,
  kvNamespace,
  r2Bucket,
  scriptedObject,
  service,
  workflow,
  type Script,
} from "./api/cloudflare/setup.ts";
export * from "./api/cloudflare/selectors.ts";
export * from "./api/cloudflare/queries.ts";

export interface WorkerOptions {
  /** The module to run. Default: the config's `main`. */
  readonly entry?: string;
  /** Default: the wrangler config nearest to the scenario. */
  readonly config?: string;
  /** An environment of that config. Default: its top level. */
  readonly env?: string;
}

/** Makes the default export of a `.sim.ts` file. */
export function defineScenario(input: ScenarioInput & { readonly worker?: WorkerOptions }): Scenario {
  const scenario: ScenarioData = { scenario: "cloudflare", input };
  return scenario;
}
