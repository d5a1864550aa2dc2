// A scenario's default export, checked and with its defaults filled in. Nothing type-checks a scenario before it runs.

import type { DriveData, EventData, ScenarioData, SelectorData, SetupData } from "../api/data.ts";
import type { ExternalData } from "../api/externals.ts";
import type { InvariantData } from "../api/invariants.ts";
import { FAULT_KINDS, type Bounds } from "../generated/protocol.ts";
import { listed, ScenarioError } from "./errors.ts";
import { maskOf } from "./faults.ts";
import { validate } from "./validate.ts";

export interface ScenarioEvent {
  readonly id: string;
  readonly data: EventData;
  readonly drive: DriveData;
  readonly after: readonly string[];
  /** The id of the event that it is part of. */
  readonly within: string | undefined;
}

export interface LoadedScenario {
  readonly platform: string;
  readonly input: ScenarioData["input"];
  readonly drives: readonly DriveData[];
  readonly events: readonly ScenarioEvent[];
  /** The ids in the order in which they start when only one may be in flight. */
  readonly startOrder: readonly string[];
  readonly setup: readonly SetupData[];
  readonly externals: readonly ExternalData[];
  readonly invariants: readonly InvariantData[];
  readonly bounds: Bounds;
  readonly faultMask: number;
  readonly faultSites: readonly { readonly selector: SelectorData; readonly mask: number }[] | undefined;
}

export function loadScenario(exported: unknown): LoadedScenario {
  const { scenario: platform, input } = validate(exported);
  const drives = [input.drive].flat() as DriveData[];
  const events = nameEvents(drives);
  const {
    maxFaultsPerRun = 1,
    maxRedeliveries = 2,
    maxConcurrentInvocations = 1,
    maxDelayMs = 60_000,
  } = input.bounds ?? {};
  const { budgetMs, faults = FAULT_KINDS, faultsAt } = input.bounds ?? {};
  return {
    platform,
    input,
    drives,
    events,
    startOrder: orderEvents(events),
    setup: (input.setup ?? []) as readonly SetupData[],
    externals: (input.externals ?? []) as readonly ExternalData[],
    invariants: input.invariants as readonly InvariantData[],
    bounds: {
      maxFaultsPerRun,
      maxRedeliveries,
      maxConcurrentInvocations,
      maxDelayMs,
      budgetMs,
      faults: [...faults],
      faultsAt: faultsAt && [...faultsAt],
    },
    faultMask: maskOf(faults),
    faultSites: faultsAt?.map((site) => ({ selector: site, mask: maskOf(site.faults ?? FAULT_KINDS) })),
  };
}

function nameEvents(drives: readonly DriveData[]): ScenarioEvent[] {
  const counts = new Map<string, number>();
  const events = new Map<string, ScenarioEvent>();
  for (const drive of drives) {
    const ids: string[] = [];
    for (const data of drive.events) {
      const within = data.within === undefined ? undefined : ids[data.within];
      const prefix = within === undefined ? `${drive.idPrefix}-` : `${within}.`;
      counts.set(prefix, (counts.get(prefix) ?? 0) + 1);
      const id = data.id ?? `${prefix}${counts.get(prefix)}`;
      if (events.has(id)) throw new ScenarioError(`two events have the id "${id}"`);
      ids.push(id);
      events.set(id, { id, data, drive, after: [data.after ?? []].flat(), within });
    }
  }
  for (const { id, after } of events.values()) {
    const unknown = after.find((earlier) => !events.has(earlier));
    if (unknown !== undefined)
      throw new ScenarioError(`${id} is to start after "${unknown}", but the events are ${listed(events.keys())}`);
  }
  return [...events.values()];
}

/** The order listed, except that an event does not hold up another drive while it waits for its time or its `after`. */
function orderEvents(events: readonly ScenarioEvent[]): string[] {
  const startsAtMs = new Map<string, number>();
  const lastOfDrive = new Map<DriveData, number>();
  const waiting = new Set(events);
  while (waiting.size > 0) {
    let best: { event: ScenarioEvent; atMs: number } | undefined;
    const seenDrives = new Set<DriveData>();
    for (const event of waiting) {
      const before = event.within === undefined ? event.after : [...event.after, event.within];
      if (seenDrives.has(event.drive) || !before.every((id) => startsAtMs.has(id))) continue;
      seenDrives.add(event.drive);
      const atMs = Math.max(
        event.data.atMs ?? 0,
        lastOfDrive.get(event.drive) ?? 0,
        ...before.map((id) => startsAtMs.get(id)!),
      );
      if (!best || atMs < best.atMs) best = { event, atMs };
    }
    if (!best)
      throw new ScenarioError(
        `these events wait for each other through \`after\`: ${listed([...waiting].map((event) => event.id))}`,
      );
    startsAtMs.set(best.event.id, best.atMs);
    lastOfDrive.set(best.event.drive, best.atMs);
    waiting.delete(best.event);
  }
  return [...startsAtMs.keys()];
}
