// DynamoDB's typed attribute values, and the plain values that scenarios and the log use.

import type { Row } from "../../api/types.ts";

export type Attribute = Readonly<Record<string, any>>;
export type Item = Readonly<Record<string, Attribute>>;

/** The fields of a request or a response that hold an item, or a list of them. */
const ITEM_FIELDS = new Set([
  "Item",
  "Items",
  "Key",
  "Keys",
  "Attributes",
  "ExpressionAttributeValues",
  "ExclusiveStartKey",
  "LastEvaluatedKey",
]);

const mapValues = <From, To>(
  object: Readonly<Record<string, From>>,
  change: (value: From, key: string) => To,
): Record<string, To> => Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));

const plainNumber = (digits: string): number | bigint =>
  /^-?\d+$/.test(digits) && !Number.isSafeInteger(Number(digits)) ? BigInt(digits) : Number(digits);

function plain(attribute: Attribute): unknown {
  const [type, value] = Object.entries(attribute ?? {})[0] ?? [];
  if (type === "N") return plainNumber(value);
  if (type === "NS") return value.map(plainNumber);
  if (type === "L") return value.map(plain);
  if (type === "M") return plainItem(value);
  return type === "NULL" ? null : value;
}

export const plainItem = (item: Item): Row => mapValues(item, plain);

/** A request or a response with every item in it made plain. */
export function plainMessage(message: unknown): any {
  if (Array.isArray(message)) return message.map(plainMessage);
  if (typeof message !== "object" || message === null) return message;
  const items = (value: any): unknown => (Array.isArray(value) ? value.map(plainItem) : plainItem(value));
  return mapValues(message as Row, (value, key) => {
    if (key === "Responses" && !Array.isArray(value)) return mapValues(value, items);
    return ITEM_FIELDS.has(key) ? items(value) : plainMessage(value);
  });
}

function typed(value: unknown): Attribute {
  if (typeof value === "string") return { S: value };
  if (typeof value === "number" || typeof value === "bigint") return { N: String(value) };
  if (typeof value === "boolean") return { BOOL: value };
  if (value instanceof Uint8Array) return { B: Buffer.from(value).toString("base64") };
  if (Array.isArray(value)) return { L: value.map(typed) };
  if (value instanceof Set) {
    const members = Array.from(value, (member) => Object.entries(typed(member))[0]!);
    return { [`${members[0]?.[0] ?? "S"}S`]: members.map(([, member]) => member) };
  }
  return value === null || value === undefined ? { NULL: true } : { M: typedItem(value as Row) };
}

export const typedItem = (row: Row): Item =>
  mapValues(Object.fromEntries(Object.entries(row).filter(([, value]) => value !== undefined)), typed);

/** The same text for equal key values: `1.0` is `1`. */
export function keyText(attribute: Attribute | undefined): string {
  return attribute?.["N"] === undefined ? JSON.stringify(attribute ?? null) : String(plainNumber(attribute["N"]));
}
