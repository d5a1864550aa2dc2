#!/usr/bin/env node
// The `eutaxy` command of the npm package: hands over to the native binary.

import { spawn } from "node:child_process";
import { accessSync, constants } from "node:fs";
import { binaryPath } from "./binary.ts";

// The Workers types, which share this program, declare it as `any`.
declare const process: NodeJS.Process;

const ERROR_EXIT = 3;
const FORWARDED: readonly NodeJS.Signals[] = ["SIGHUP", "SIGINT", "SIGTERM"];

function fail(error: unknown): never {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exit(ERROR_EXIT);
}

function launch(binary: string, args: string[]): void {
  // A failed `execve` aborts Node, with no error to catch.
  accessSync(binary, constants.X_OK);
  // From Node 22.15 the binary replaces this process, and so gets every signal itself.
  process.execve?.(binary, [binary, ...args], process.env);

  const child = spawn(binary, args, { stdio: "inherit" });
  for (const signal of FORWARDED) process.on(signal, () => child.kill(signal));
  child.on("error", fail).on("exit", (code, signal) => {
    process.exitCode = code ?? ERROR_EXIT;
    if (signal) process.removeAllListeners(signal).kill(process.pid, signal);
  });
}

try {
  launch(binaryPath(), process.argv.slice(2));
} catch (error) {
  fail(error);
}
