import type { Run } from "../../kernel/run.ts";

/** Whether the scenario has `faultsAt`. A fault is then offered only where it points, so it was asked for by name. */
export const isAimedAt = (run: Run): boolean => run.world.scenario.faultSites !== undefined;
