// What the Worker's code can reach without a binding: time, timers, randomness and the console.

import { installClock } from "./clock.ts";
import { installConsole } from "./console.ts";
import { installRandomness } from "./randomness.ts";
import { installTimers } from "./timers.ts";

/** Call it once, before any of the user's code loads, and after keeping what real functions the caller needs. */
export function installAmbient(): void {
  installClock();
  installTimers();
  installRandomness();
  installConsole();
}
