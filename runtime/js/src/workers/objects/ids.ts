// Object ids. Like the platform's, each ends in a check value that ties it to its namespace.

import { Random } from "../../kernel/random.ts";
import { wrongType } from "./arguments.ts";

const BODY_DIGITS = 48;
const CHECK_DIGITS = 16;
const MAX_REMEMBERED_NAMES = 10_000;
export const JURISDICTIONS: readonly string[] = ["eu", "fedramp", "fedramp-high", "us"];

export class DurableObjectId {
  readonly jurisdiction: string | undefined;
  readonly name: string | undefined;
  readonly #hex: string;

  constructor(hex: string, name: string | undefined, jurisdiction: string | undefined) {
    this.#hex = hex;
    this.name = name;
    this.jurisdiction = jurisdiction;
  }

  toString(): string {
    return this.#hex;
  }

  equals(other: unknown): boolean {
    if (!(other instanceof DurableObjectId)) throw wrongType("DurableObjectId", "equals", "DurableObjectId");
    return other.#hex === this.#hex;
  }
}

/** The ids of one namespace. */
export class Ids {
  readonly #namespace: string;
  readonly #hexByName = new Map<string, string>();
  readonly #known = new Map<string, DurableObjectId>();

  constructor(namespace: string) {
    this.#namespace = namespace;
  }

  /** Keeps memory flat when names differ from run to run. */
  trim(): void {
    if (this.#known.size < MAX_REMEMBERED_NAMES) return;
    this.#known.clear();
    this.#hexByName.clear();
  }

  fromName(name: string, jurisdiction?: string): DurableObjectId {
    const key = `${jurisdiction ?? ""}/${name}`;
    let hex = this.#hexByName.get(key);
    if (hex === undefined) {
      hex = this.#sealed(new Random(`${this.#namespace}/${key}`).hex(BODY_DIGITS), jurisdiction);
      this.#hexByName.set(key, hex);
      this.#known.set(hex, new DurableObjectId(hex, name, jurisdiction));
    }
    return new DurableObjectId(hex, name, jurisdiction);
  }

  unique(random: Random, jurisdiction?: string): DurableObjectId {
    return new DurableObjectId(this.#sealed(random.hex(BODY_DIGITS), jurisdiction), undefined, jurisdiction);
  }

  fromString(text: string): DurableObjectId {
    if (!/^[0-9a-f]{64}$/i.test(text)) throw new TypeError("Invalid Durable Object ID: must be 64 hex digits");
    const hex = text.toLowerCase();
    for (const jurisdiction of [undefined, ...JURISDICTIONS]) {
      if (this.#sealed(hex.slice(0, BODY_DIGITS), jurisdiction) === hex)
        return new DurableObjectId(hex, undefined, jurisdiction);
    }
    throw new TypeError("Durable Object ID is not valid for this namespace.");
  }

  /** The name that an id was made from, even if it has since passed through a string. */
  nameOf(id: DurableObjectId): string | undefined {
    return id.name ?? this.#known.get(id.toString())?.name;
  }

  #sealed(body: string, jurisdiction: string | undefined): string {
    return body + new Random(`${this.#namespace}/${jurisdiction ?? ""}/${body}`).hex(CHECK_DIGITS);
  }
}
