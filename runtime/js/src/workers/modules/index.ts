// The built-in modules that the Worker gets a stand-in for.

import { NODE_MODULES, overriding, refusing } from "../../ambient/node-modules.ts";
import type { ModuleModel } from "../../kernel/bundle.ts";
import { cloudflareEmail } from "./email.ts";
import { cloudflareWorkers } from "./workers.ts";

const MODULES: Readonly<Record<string, ModuleModel>> = {
  ...NODE_MODULES,
  "cloudflare:workers": cloudflareWorkers,
  "cloudflare:email": cloudflareEmail,
  // The platform may skip the hibernation hook and need not repeat a retryable call. Here it always does so.
  "cloudflare:durable-objects": overriding(({ onHibernate = Symbol("onHibernate") }) => ({
    onHibernate,
    retryable() {},
  })),
  "cloudflare:sockets": refusing("cloudflare:sockets", "A TCP socket cannot be scripted."),
  "cloudflare:node": refusing("cloudflare:node", "Export a fetch() handler instead."),
};

export const moduleModel = (specifier: string): ModuleModel | undefined =>
  MODULES[specifier] ?? MODULES[`node:${specifier}`];
