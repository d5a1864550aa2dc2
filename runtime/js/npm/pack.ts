// Writes the npm tarballs: `node pack.ts <binary> <output folder>`.
// As with esbuild, `eutaxy` is the same on every platform, and names one optional package for each.

import { execFileSync } from "node:child_process";
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { PLATFORMS, platformPackage, THIS_PLATFORM } from "../src/npm/binary.ts";

// The Workers types, which share this program, declare it as `any`.
declare const process: NodeJS.Process;

const here = import.meta.dirname;
const repository = resolve(here, "../../..");

function run(program: string, ...args: string[]): string {
  return execFileSync(program, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }).trim();
}

function stageEntryPoints(folder: string, version: string): object {
  const tsc = join(repository, "node_modules/typescript/bin/tsc");
  run(process.execPath, tsc, "--project", join(here, "tsconfig.build.json"), "--outDir", join(folder, "dist"));
  const manifest = JSON.parse(readFileSync(join(here, "package.json"), "utf8"));
  chmodSync(join(folder, manifest.bin.eutaxy), 0o755);
  cpSync(join(here, "README.md"), join(folder, "README.md"));
  const optionalDependencies = Object.fromEntries(PLATFORMS.map((platform) => [platformPackage(platform), version]));
  return { ...manifest, optionalDependencies };
}

function stageBinary(folder: string, binary: string): object {
  cpSync(binary, join(folder, "bin/eutaxy"));
  // The build leaves Z3's library under two names. Only the one that the binary asks the loader for is needed.
  const contents = readFileSync(binary);
  for (const name of readdirSync(dirname(binary))) {
    if (!name.startsWith("libz3.") || !contents.includes(`${name}\0`)) continue;
    cpSync(join(dirname(binary), name), join(folder, "bin", name));
    cpSync(join(here, "LICENSE-z3"), join(folder, "LICENSE-z3"));
  }
  return {
    name: platformPackage(THIS_PLATFORM),
    description: `The ${THIS_PLATFORM} binary of Eutaxy, with Z3`,
    license: "Apache-2.0 AND MIT",
    preferUnplugged: true,
    os: [process.platform],
    cpu: [process.arch],
  };
}

function pack(stage: (folder: string) => object, version: string, output: string): void {
  const folder = mkdtempSync(join(tmpdir(), "eutaxy-pack-"));
  try {
    writeFileSync(join(folder, "package.json"), `${JSON.stringify({ ...stage(folder), version }, null, 2)}\n`);
    cpSync(join(repository, "LICENSE"), join(folder, "LICENSE"));
    console.log(join(output, run("npm", "pack", folder, "--pack-destination", output, "--loglevel=error")));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

const [binary, output] = process.argv.slice(2).map((path) => resolve(path));
const [, version] = run(binary, "--version").split(" ");
mkdirSync(output, { recursive: true });
pack((folder) => stageEntryPoints(folder, version), version, output);
pack((folder) => stageBinary(folder, binary), version, output);
