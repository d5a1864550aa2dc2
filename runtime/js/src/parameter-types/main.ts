// Reads spec files' names on standard input, and prints each property's parameter types as the project's TypeScript 7
// works them out. `runtime/ladder/src/parameter_types.rs` is the other end.

import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { pathToFileURL } from "node:url";

import { Printer, type Compiler } from "./print.ts";

interface Request {
  readonly typescript: string;
  readonly config: string | null;
  readonly specs: readonly string[];
  /** What Eutaxy read, which may be newer than the files. */
  readonly texts: Readonly<Record<string, string>>;
}

/** In place of the real declarations, so that a property's own type is a function of its parameters. */
const SPEC_DECLARATIONS = `declare module "eutaxy/spec" {
  export function forall<A extends readonly unknown[]>(f: (...args: A) => unknown, claim: any): (...args: A) => void;
  export function total<A extends readonly unknown[]>(f: (...args: A) => unknown, claim?: any): (...args: A) => void;
}`;

async function answer(request: Request): Promise<Record<string, Record<string, string>>> {
  const { resolve } = createRequire(join(request.typescript, "package.json"));
  const load = (name: string): Promise<unknown> => import(pathToFileURL(resolve(name)).href);
  const ts = (await load("typescript/sync")) as Compiler;
  const { createFileSystemLayer } = (await load("typescript/fs")) as typeof import("typescript/fs");

  const folder = dirname(request.config ?? request.specs[0] ?? ".");
  const [config, declarations] = [join(folder, "eutaxy.tsconfig.json"), join(folder, "eutaxy.spec.d.ts")];
  const defaults = { module: "preserve", target: "esnext", allowImportingTsExtensions: true };
  const settings = {
    extends: request.config ?? undefined,
    compilerOptions: { ...(request.config ? {} : defaults), strict: true, noEmit: true, allowJs: true },
    files: [declarations, ...request.specs],
    include: [],
  };
  const files = { ...request.texts, [config]: JSON.stringify(settings), [declarations]: SPEC_DECLARATIONS };

  const api = new ts.API({ cwd: folder });
  try {
    const fileSystem = createFileSystemLayer(Object.entries(files));
    const checker = api.createSnapshot({ openProjects: [config], fileSystem }).getConfiguredProject(config)?.checker;
    if (!checker) return {};
    const printer = new Printer(ts, checker);
    const propertiesOf = (spec: string): Record<string, string> => {
      const module = checker.getSymbolOfSourceFile(spec);
      const exports = module ? checker.getExportsOfModule(module) : [];
      return Object.fromEntries(exports.map((it) => [it.name, printer.parameters(checker.getTypeOfSymbol(it))]));
    };
    return Object.fromEntries(request.specs.map((spec) => [spec, propertiesOf(spec)]));
  } finally {
    api.close();
  }
}

void answer(JSON.parse(readFileSync(0, "utf8")) as Request).then((types) => console.log(JSON.stringify(types)));
