import type { InvariantData } from "../api/invariants.ts";
import type { Description, Invariant } from "../generated/protocol.ts";
import { encode } from "../wire.ts";
import { ScenarioError } from "./errors.ts";
import type { World } from "./model.ts";
import type { LoadedScenario } from "./scenario.ts";

/** The part of a scenario that Rust needs. */
export function describe({ scenario, secrets, programs }: World): Description {
  return {
    name: scenario.input.name,
    events: scenario.events.map((event) => event.id),
    bounds: scenario.bounds,
    invariants: scenario.invariants.map((invariant) => describeInvariant(invariant, scenario)),
    specs: [...(scenario.input.specs ?? [])],
    secrets,
    sharedLibraries: [...new Set(programs.flatMap((program) => (program.shared ? program.bundle.packages : [])))],
  };
}

function describeInvariant(invariant: InvariantData, scenario: LoadedScenario): Invariant {
  const { name } = invariant;
  switch (invariant.kind) {
    case "invariant":
      return { name, kind: "predicate" };
    case "sometimes":
      return { name, kind: "sometimes" };
    case "atLeastOnce":
      return { ...invariant, expected: invariant.expected.map((value) => encode(value)) };
    case "atLeastOncePerMessage": {
      const { drive, ...rest } = invariant;
      if (!scenario.drives.some((used) => used === drive))
        throw new ScenarioError(`"${name}" is about a drive that is not the scenario's: pass the same value to both`);
      const events = scenario.events.filter((event) => event.drive === drive && !event.data.isFraming);
      return { ...rest, events: events.map((event) => event.id) };
    }
    case "refines": {
      const { follows = [], state } = invariant.options;
      if (!scenario.input.specs?.length)
        throw new ScenarioError(`"${name}" needs the module of ${invariant.decision} in the scenario's \`specs\``);
      const key = typeof state?.key === "string" ? { read: state.key, write: state.key } : (state?.key ?? null);
      const described = state ? { read: state.read, write: state.write, key, feeds: [...(state.feeds ?? [])] } : null;
      return {
        name,
        kind: "refines",
        decision: invariant.decision,
        effect: invariant.effect,
        follows: [...follows],
        state: described,
      };
    }
    default:
      return invariant as Invariant;
  }
}
