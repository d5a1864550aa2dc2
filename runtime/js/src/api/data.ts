// What the API's opaque values hold. They are plain data, since the scenario and the executor are bundled apart.

import type { Drive, EventOptions, Scenario, ScenarioInput, Selector, Setup } from "./types.ts";

export interface WorkerSource {
  readonly entry?: string;
  readonly config?: string;
  readonly env?: string;
  readonly handler?: string;
}

export interface ScenarioData extends Scenario {
  readonly input: ScenarioInput & { readonly worker?: WorkerSource };
}

export interface EventData extends EventOptions {
  /** What `RunEvent.body` starts as. */
  readonly body?: unknown;
  /** The index, in its drive, of the event that this one is part of. It is named after that one and dropped with it. */
  readonly within?: number;
  /** It opens or closes a connection, and is no message. */
  readonly isFraming?: boolean;
}

export interface DriveData<Event extends EventData = EventData> extends Drive {
  /** Events with no id are numbered after this: `msg-1`. */
  readonly idPrefix: string;
  readonly events: readonly Event[];
}

export interface SetupData extends Setup {
  /** The binding that it sets up, which must exist. */
  readonly binding?: string;
  /** A text file that the host reads for it. */
  readonly file?: string;
  /** A Worker that the host bundles for it. */
  readonly worker?: WorkerSource;
}

export interface SelectorData extends Selector {
  /** A label that the model gave the entry, for what its payload does not show: `write:ledger`. */
  readonly facet?: string;
  /** Looks at each part of a compound entry, such as the statements of a batch, in place of the whole. */
  readonly split?: boolean;
}
