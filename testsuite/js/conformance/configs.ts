// A folder of programs is a Worker. Each folder inside it is another, which it calls.

import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

export interface Deployed {
  readonly folder: string;
  readonly configPath: string;
  readonly config: any;
}

/** The folder's own Worker comes first. */
export function workersIn(folder: string): Deployed[] {
  return [folder, ...readdirSync(folder).map((name) => join(folder, name))].flatMap((candidate) => {
    const configPath = join(candidate, "wrangler.json");
    return existsSync(configPath)
      ? [{ folder: candidate, configPath, config: JSON.parse(readFileSync(configPath, "utf8")) }]
      : [];
  });
}
