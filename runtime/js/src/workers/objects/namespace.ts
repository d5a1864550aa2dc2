// What `env` holds for a Durable Object binding, and the stubs that it makes.

import { random } from "../../kernel/context.ts";
import type { Endpoint } from "../rpc/calls.ts";
import { entrypointStub } from "../rpc/stubs.ts";
import { firstText, wrongType } from "./arguments.ts";
import { DurableObjectId, JURISDICTIONS, type Ids } from "./ids.ts";

/** Makes the endpoint of one stub. `label` is the object's name, or without one, its id. */
export type Connect = (id: DurableObjectId, label: string) => Endpoint;

const OWNER = "DurableObjectNamespace";

function checkJurisdiction(jurisdiction: unknown): string | undefined {
  if (jurisdiction === undefined || jurisdiction === null) return undefined;
  if (JURISDICTIONS.includes(`${jurisdiction}`)) return `${jurisdiction}`;
  throw new TypeError(`"${jurisdiction}" is not a valid jurisdiction.`);
}

export class DurableObjectNamespace {
  readonly #ids: Ids;
  readonly #connect: Connect;
  readonly #jurisdiction: string | undefined;

  constructor(ids: Ids, connect: Connect, jurisdiction?: string) {
    this.#ids = ids;
    this.#connect = connect;
    this.#jurisdiction = jurisdiction;
  }

  newUniqueId(options?: { readonly jurisdiction?: string }): DurableObjectId {
    return this.#ids.unique(random(), checkJurisdiction(options?.jurisdiction) ?? this.#jurisdiction);
  }

  idFromName(...args: unknown[]): DurableObjectId {
    return this.#ids.fromName(firstText(args, OWNER, "idFromName"), this.#jurisdiction);
  }

  idFromString(...args: unknown[]): DurableObjectId {
    return this.#ids.fromString(firstText(args, OWNER, "idFromString"));
  }

  /** A location hint changes nothing that a run can see. */
  get(id: unknown): object {
    if (!(id instanceof DurableObjectId)) throw wrongType(OWNER, "get", "DurableObjectId");
    return entrypointStub(this.#connect(id, this.#ids.nameOf(id) ?? id.toString()), { name: id.name, id });
  }

  getByName(...args: unknown[]): object {
    return this.get(this.#ids.fromName(firstText(args, OWNER, "getByName"), this.#jurisdiction));
  }

  jurisdiction(jurisdiction: unknown): DurableObjectNamespace {
    return new DurableObjectNamespace(this.#ids, this.#connect, checkJurisdiction(jurisdiction));
  }
}
