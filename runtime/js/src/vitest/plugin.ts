// The Vite plugin through which a test inside workerd reaches the binary.

import { MODULE_PREFIX, type Question } from "./question.ts";

export interface EutaxyPlugin {
  readonly name: "eutaxy";
}

/** Tests inside workerd need this in `plugins`. Tests in Node do not, and it does them no harm. */
export function eutaxy(): EutaxyPlugin {
  let root: string | undefined;
  const resolvedPrefix = `\0${MODULE_PREFIX}`;
  const plugin = {
    name: "eutaxy",
    // A shared Vite config must not let a dev server's visitors run scenarios.
    apply: (): boolean => process.env.VITEST !== undefined,
    configResolved(config: { root: string }): void {
      root = config.root;
    },
    resolveId: (id: string): string | undefined => (id.startsWith(MODULE_PREFIX) ? `\0${id}` : undefined),
    async load(id: string): Promise<string | undefined> {
      if (!id.startsWith(resolvedPrefix)) return undefined;
      const question: Question = JSON.parse(Buffer.from(id.slice(resolvedPrefix.length), "hex").toString());
      const { answer } = await import("./run.ts");
      const json = JSON.stringify(await answer({ ...question, root }));
      // Escaped, so that no later plugin takes the report's text for code that it should rewrite.
      const escaped = json.replace(/[^\w ]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
      return `export default "${escaped}";`;
    },
  } as const;
  return plugin;
}
