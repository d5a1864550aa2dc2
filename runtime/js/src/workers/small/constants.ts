// Bindings that only ever give one value: version metadata, and a secret from the Secrets Store.

import { EPOCH_MS } from "../../api/epoch.ts";
import { unsupported } from "../../kernel/context.ts";
import type { Platform } from "../platform.ts";

const VERSION = { id: "00000000-0000-4000-8000-000000000000", tag: "", timestamp: new Date(EPOCH_MS).toISOString() };

export function installConstants(platform: Platform): void {
  for (const worker of platform.workers) {
    for (const binding of worker.config.bindings) {
      if (binding.kind !== "other") continue;
      const { name, section } = binding;
      if (section === "version_metadata" && !worker.bindings.has(name)) worker.bind(name, () => ({ ...VERSION }));
      if (section !== "secrets_store_secrets") continue;
      // A `secret` of the binding's name has been bound as plain text by now.
      const value = worker.processEnv[name];
      if (value === undefined && worker.bindings.has(name)) continue;
      delete worker.processEnv[name];
      const advice = `Add secret("${worker.prefix}${name}", "...") to the scenario's setup.`;
      const get = async (): Promise<string> =>
        value ?? unsupported(`env.${name}.get() is used, and the secret has no value. ${advice}`);
      worker.bind(name, () => ({ get }));
    }
  }
}
