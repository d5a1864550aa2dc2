// `vars`, `.dev.vars`, `envVar` and `secret`.

import type { VariableSetup } from "../api/variables.ts";
import type { Platform } from "./platform.ts";
import type { Worker } from "./worker.ts";

function define(worker: Worker, name: string, value: unknown): void {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  worker.bind(name, typeof value === "object" ? () => JSON.parse(text) : () => value);
  worker.processEnv[name] = text;
}

export function installVariables(platform: Platform): void {
  for (const worker of platform.workers) {
    const { vars, secretNames, requiredSecrets } = worker.config;
    // A deployed Worker has these, so `undefined` would send it down paths that it never takes.
    for (const name of requiredSecrets) define(worker, name, `placeholder-for-${name}`);
    for (const [name, value] of Object.entries(vars)) define(worker, name, value);
    for (const name of secretNames) platform.secrets.push([name, String(vars[name])]);
  }
  for (const setup of platform.scenario.setup) {
    if (setup.setup !== "envVar") continue;
    const { name, value, secret } = setup as VariableSetup;
    const { worker, key } = platform.locate(name);
    define(worker, key, value);
    if (secret) platform.secrets.push([name, String(value)]);
  }
}
