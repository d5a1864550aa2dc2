// The members that `@cloudflare/workers-types` gives each type.

import { readFileSync } from "node:fs";
import { join } from "node:path";

const FILE = join(import.meta.dirname, "../../../node_modules/@cloudflare/workers-types/index.d.ts");
const text = readFileSync(FILE, "utf8").replaceAll(/\/\*[^]*?\*\//g, "");

/** The file is formatted, so a type's members are the lines that are indented one step more than it is. */
export function membersOf(type: string): string[] {
  const declaration = new RegExp(
    `^( *)(?:(?:export|declare|abstract) )*(?:interface|class) ${type}\\b[^]*?\\{\\n([^]*?)^\\1\\}`,
    "m",
  );
  const [, indent, body] = declaration.exec(text) ?? [];
  if (body === undefined) throw new Error(`@cloudflare/workers-types does not declare ${type}`);
  // An optional member may be absent from the real thing too.
  const member = new RegExp(`^${indent}  (?:(?:public|readonly|get) )*(\\w+)[(<:]`, "gm");
  const names = new Set(Array.from(body.matchAll(member), ([, name]) => name!));
  if (names.size === 0) throw new Error(`found no member of ${type}`);
  return [...names];
}
