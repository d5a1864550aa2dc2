// Writes a type out in full, naming nothing but globals, for the frontend to read.

import type { Checker, Type, TypeReference } from "typescript/sync";

export type Compiler = typeof import("typescript/sync");

/** Far past what anyone writes, and soon reached by a type that expands without end. */
const MAX_TYPES = 20_000;
const MAX_DEPTH = 40;
const COLLECTIONS = ["Set", "ReadonlySet", "Map", "ReadonlyMap"];

/** A guess could give a test an input that the code never meets, or a proof too few. */
class Unprintable extends Error {}

export class Printer {
  readonly #ts: Compiler;
  readonly #checker: Checker;
  #printed = 0;
  /** By id, the types that refer to themselves, with their definitions once those are printed. */
  readonly #recursive = new Map<number, string>();

  constructor(ts: Compiler, checker: Checker) {
    this.#ts = ts;
    this.#checker = checker;
  }

  /** A function's parameters as a tuple type, then any aliases that it needs; `never` if they are not plain data. */
  parameters(callable: Type): string {
    const [signature] = callable.getCallSignatures();
    if (!signature) return "never";
    this.#printed = 0;
    this.#recursive.clear();
    try {
      const rest = signature.getParameters()[0];
      const tuple = rest ? this.#expand(this.#checker.getTypeOfSymbol(rest), []) : "never";
      return [tuple, ...this.#recursive.values()].join("; ");
    } catch (error) {
      if (error instanceof Unprintable) return "never";
      throw error;
    }
  }

  #print(type: Type, outer: readonly number[]): string {
    const alias = `Recursive${type.id}`;
    if (outer.includes(type.id) && !this.#recursive.has(type.id)) this.#recursive.set(type.id, "");
    if (this.#recursive.has(type.id)) return alias;
    const expanded = this.#expand(type, outer);
    if (!this.#recursive.has(type.id)) return expanded;
    this.#recursive.set(type.id, `type ${alias} = ${expanded}`);
    return alias;
  }

  #expand(type: Type, outer: readonly number[]): string {
    const { TypeFlags, SymbolFlags } = this.#ts;
    const checker = this.#checker;
    if (type.isErrorType()) throw new Unprintable();
    if (++this.#printed > MAX_TYPES || outer.length > MAX_DEPTH) throw new Unprintable();
    const print = (inner: Type): string => this.#print(inner, [...outer, type.id]);

    if (type.flags & (TypeFlags.Any | TypeFlags.Unknown)) return "unknown";
    if (type.flags & (TypeFlags.Undefined | TypeFlags.Void)) return "undefined";
    if (type.isStringLiteralType()) return JSON.stringify(type.value);
    if (type.isNumberLiteralType()) return String(type.value);
    if (type.isUnionType()) return `(${type.getTypes().map(print).join(" | ")})`;
    const plain = TypeFlags.String | TypeFlags.Number | TypeFlags.BigIntLike | TypeFlags.BooleanLike;
    if (type.flags & (plain | TypeFlags.Null | TypeFlags.Never)) return checker.typeToString(type);
    if (type.isIntersectionType()) {
      // A brand adds nothing at run time.
      const primitive = type.getTypes().find((part) => !part.isObjectType());
      if (primitive) return print(primitive);
    } else if (!type.isObjectType()) {
      throw new Unprintable();
    }

    const typeArguments = (): string[] => checker.getTypeArguments(type as TypeReference).map(print);
    if (type.isTupleType()) {
      const { ElementFlags } = this.#ts;
      const { elementFlags, labeledElementDeclarations } = type.getTarget();
      const elements = typeArguments().map((element, at) => {
        const flags = elementFlags[at] ?? 0;
        const name = outer.length === 0 ? labeledElementDeclarations?.[at]?.resolve()?.name : undefined;
        const label = name && "text" in name ? name.text : `arg${at + 1}`;
        if (flags & ElementFlags.Variable) return `...${label}: ${element}[]`;
        return `${label}${flags & ElementFlags.Optional ? "?" : ""}: ${element}`;
      });
      return `[${elements.join(", ")}]`;
    }
    if (checker.isArrayType(type)) return `Array<${typeArguments().join()}>`;
    const name = type.getSymbol()?.name ?? "";
    if (name === "Date" && type.getProperty("getTime")) return name;
    if (COLLECTIONS.includes(name) && type.getProperty("has")) return `${name}<${typeArguments().join(", ")}>`;
    if (type.getCallSignatures().length > 0 || type.getConstructSignatures().length > 0) throw new Unprintable();

    const named = type.getProperties().filter((property) => !property.escapedName.startsWith("__@"));
    const fields = named.map((property) => {
      const optional = property.flags & SymbolFlags.Optional ? "?" : "";
      return `${JSON.stringify(property.name)}${optional}: ${print(checker.getTypeOfSymbol(property))}`;
    });
    const indexes = type.getIndexInfos().map((index) => `[key: ${print(index.keyType)}]: ${print(index.valueType)}`);
    return `{ ${[...fields, ...indexes].join("; ")} }`;
  }
}
