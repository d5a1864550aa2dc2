// Finds the native binary, which npm installs as an optional dependency for this platform alone.

import { createRequire } from "node:module";
import { resolve } from "node:path";

export const PLATFORMS: readonly string[] = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64"];
export const THIS_PLATFORM: string = `${process.platform}-${process.arch}`;

export function platformPackage(platform: string): string {
  return `@eutaxy/${platform}`;
}

/** `EUTAXY_BIN`, else the platform package's binary. */
export function binaryPath(): string {
  if (process.env.EUTAXY_BIN) return resolve(process.env.EUTAXY_BIN);
  if (!PLATFORMS.includes(THIS_PLATFORM)) {
    throw new Error(
      `Eutaxy has no binary for ${THIS_PLATFORM}, only for ${PLATFORMS.join(", ")}. On Windows, use WSL.`,
    );
  }
  const name = platformPackage(THIS_PLATFORM);
  try {
    return createRequire(import.meta.url).resolve(`${name}/bin/eutaxy`);
  } catch {
    throw new Error(
      `${name} is not installed. Install eutaxy again without --omit=optional, or set EUTAXY_BIN to a binary.`,
    );
  }
}
