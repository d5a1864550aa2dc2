// `eutaxy`: what scenarios have in common, whatever the platform.

export type {
  Bounds,
  Condition,
  Drive,
  Entry,
  EventOptions,
  FaultKind,
  FaultSite,
  Json,
  Path,
  Query,
  Row,
  Run,
  RunEvent,
  Scenario,
  ScenarioInput,
  Selector,
  Setup,
} from "./api/types.ts";
export {
  atLeastOnce,
  atLeastOncePerMessage,
  atMost,
  atMostOncePerKey,
  everyRow,
  implies,
  invariant,
  references,
  refines,
  sometimes,
  unique,
  type Invariant,
  type RefinesOptions,
} from "./api/invariants.ts";
export {
  external,
  fetchCall,
  type External,
  type ExternalOptions,
  type OutboundRequest,
  type Reply,
  type ScriptedResponse,
} from "./api/externals.ts";
export { envVar, secret } from "./api/variables.ts";
