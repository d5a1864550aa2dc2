import type { SetupData } from "./data.ts";
import type { Json, Setup } from "./types.ts";

export interface VariableSetup extends SetupData {
  readonly setup: "envVar";
  readonly name: string;
  readonly value: Json;
  readonly secret: boolean;
}

/** Sets a variable: in `env` for a Worker, in `process.env` for a Lambda function. */
export function envVar(name: string, value: Json): Setup {
  const setup: VariableSetup = { setup: "envVar", name, value, secret: false };
  return setup;
}

/** Sets a variable whose value is kept out of reports, traces and generated files. */
export function secret(name: string, value: string): Setup {
  const setup: VariableSetup = { setup: "envVar", name, value, secret: true };
  return setup;
}
