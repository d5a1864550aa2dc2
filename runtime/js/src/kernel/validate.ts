// A misspelt bound or a wrong argument must be an error: left alone, it would make a scenario check less than it says.

import type { ScenarioData } from "../api/data.ts";
import { FAULT_KINDS } from "../generated/protocol.ts";
import { listed, ScenarioError } from "./errors.ts";

/** Throws unless the value, found at `place`, has the right shape. */
type Shape = (value: any, place: string) => void;

const MAX_EVENTS = 1000;

function must(expected: string, holds: (value: any) => boolean): Shape {
  return (value, place) => {
    if (holds(value)) return;
    const kind = Array.isArray(value) ? "an array" : typeof value === "function" ? "a function" : "an object";
    const found = typeof value === "string" ? JSON.stringify(value) : Object(value) === value ? kind : String(value);
    throw new ScenarioError(`${place} must be ${expected}, and is ${found}`);
  };
}

const isRecord = (value: unknown): boolean => typeof value === "object" && value !== null && !Array.isArray(value);
const anything: Shape = () => {};
const text = must("a string", (value) => typeof value === "string");
const name = must("a string that is not empty", (value) => typeof value === "string" && value !== "");
const callable = must("a function", (value) => typeof value === "function");
const duration = must("a number of milliseconds, 0 or more", (value) => Number.isFinite(value) && value >= 0);
const whole = (min: number): Shape =>
  must(`a whole number, ${min} or more`, (value) => Number.isInteger(value) && value >= min && value < 2 ** 32);
const oneOf = (options: readonly unknown[]): Shape =>
  must(`one of ${options.map((option) => JSON.stringify(option)).join(", ")}`, (value) => options.includes(value));
const optional =
  (shape: Shape): Shape =>
  (value, place) =>
    value === undefined || shape(value, place);
const computed =
  (shape: Shape): Shape =>
  (value, place) =>
    typeof value === "function" || shape(value, place);

const list =
  (item: Shape): Shape =>
  (value, place) => {
    must("an array", Array.isArray)(value, place);
    for (let index = 0; index < value.length; index++) item(value[index], `${place}[${index}]`);
  };
const oneOrList =
  (item: Shape): Shape =>
  (value, place) =>
    (Array.isArray(value) ? list(item) : item)(value, place);

const dictionary =
  (item: Shape): Shape =>
  (value, place) => {
    must("an object", isRecord)(value, place);
    for (const key of Object.keys(value)) item(value[key], `${place}.${key}`);
  };

/** An object with these fields, and perhaps others. */
const having =
  (fields: Record<string, Shape>, expected = "an object"): Shape =>
  (value, place) => {
    must(expected, isRecord)(value, place);
    for (const [key, shape] of Object.entries(fields)) shape(value[key], `${place}.${key}`);
  };

const exactly =
  (fields: Record<string, Shape>): Shape =>
  (value, place) => {
    having(fields)(value, place);
    const unknown = Object.keys(value).find((key) => !Object.hasOwn(fields, key));
    if (unknown !== undefined)
      throw new ScenarioError(`${place} has no "${unknown}"; it takes ${listed(Object.keys(fields))}`);
  };

/** The types let a value that was spread from the user's own data have more fields, so only a near miss is refused. */
const roughly =
  (fields: Record<string, Shape>): Shape =>
  (value, place) => {
    having(fields)(value, place);
    for (const key of Object.keys(value).filter((given) => !Object.hasOwn(fields, given))) {
      const meant = Object.keys(fields).find((known) => known.toLowerCase().startsWith(key.toLowerCase()));
      if (meant !== undefined && key.length > 1) throw new ScenarioError(`${place} has no "${key}"; is it "${meant}"?`);
    }
  };

const allOptional = (fields: Record<string, Shape>): Record<string, Shape> =>
  Object.fromEntries(Object.entries(fields).map(([key, shape]) => [key, optional(shape)]));

const faults = list(oneOf(FAULT_KINDS));
const selectorFields = {
  target: name,
  ...allOptional({
    op: name,
    kind: oneOf(["call", "result", "fault", "snapshot"]),
    where: dictionary(anything),
    atLeast: dictionary(must("a number", Number.isFinite)),
    facet: text,
    split: anything,
    faults,
  }),
};
export const selector: Shape = exactly(selectorFields);

const condition: Shape = (value, place) => {
  exactly({ column: name, op: oneOf(["eq", "neq", "gt", "gte", "lt", "lte", "in", "notNull"]), value: anything })(
    value,
    place,
  );
  if (value.op === "in") list(anything)(value.value, `${place}.value`);
  else if (value.op !== "notNull") must("given", (given) => given !== undefined)(value.value, `${place}.value`);
};
export const query: Shape = exactly({ target: name, table: name, where: optional(list(condition)) });

const eventFields = allOptional({ id: name, after: oneOrList(name), atMs: duration, body: anything });
const callerFields = allOptional({ retries: whole(0), delaysMs: list(duration), deadlineMs: duration });
const socketFields = { ...eventFields, within: anything, isFraming: anything };
const socketEvent: Shape = (value, place) => {
  const connection = { path: name, headers: optional(dictionary(text)) };
  const close = allOptional({ code: whole(1000), reason: text });
  const message = { body: must("given, as the message's `data`", (data) => data !== undefined) };
  exactly({ ...socketFields, ...(value.within === undefined ? connection : value.isFraming ? close : message) })(
    value,
    place,
  );
};
const DRIVES: Record<string, Record<string, Shape>> = {
  queue: { queue: name, events: list(roughly({ ...eventFields, body: must("given", (body) => body !== undefined) })) },
  http: {
    events: list(
      roughly({
        ...eventFields,
        path: computed(name),
        method: optional(name),
        headers: optional(computed(dictionary(text))),
      }),
    ),
    caller: exactly({ ...callerFields, retryOn: optional(oneOf(["non-2xx", "5xx"])) }),
  },
  rpc: {
    events: list(roughly({ ...eventFields, method: name, args: optional(computed(list(anything))) })),
    caller: exactly({ ...callerFields, entrypoint: optional(name) }),
  },
  cron: { retries: whole(0) },
  sqs: {
    queue: name,
    events: list(
      exactly({ ...eventFields, body: must("given", (body) => body !== undefined), groupId: optional(name) }),
    ),
    options: exactly(
      allOptional({
        batchSize: whole(1),
        maxReceiveCount: whole(1),
        reportBatchItemFailures: oneOf([true, false]),
        visibilityTimeoutMs: duration,
        functionTimeoutMs: whole(1),
        fifo: oneOf([true, false]),
      }),
    ),
  },
  websocket: { events: list(socketEvent) },
};
const drive: Shape = (value, place) => {
  having({ drive: name, events: list(having(eventFields)) }, "a drive, such as `http([...])`")(value, place);
  having(DRIVES[value.drive] ?? {})(value, place);
};

const pairs = (left: string): Shape => optional(list(exactly({ [left]: text, decision: text })));
const stateKey: Shape = (value, place) => (isRecord(value) ? exactly({ read: text, write: text }) : text)(value, place);
const INVARIANTS: Record<string, Record<string, Shape>> = {
  atMostOncePerKey: { effect: selector, key: text },
  atMost: { effect: selector, count: whole(0) },
  atLeastOnce: { effect: selector, key: text, expected: list(anything) },
  atLeastOncePerMessage: { drive, effect: selector, key: text, bodyKey: text },
  everyRow: { query, holds: list(condition) },
  unique: { query, path: text },
  implies: { when: selector, key: text, state: query, column: text },
  references: { query, path: text, inQuery: query, column: text },
  refines: {
    decision: name,
    effect: selector,
    options: exactly({
      follows: pairs("effect"),
      state: optional(exactly({ read: selector, write: selector, key: optional(stateKey), feeds: pairs("read") })),
    }),
  },
  invariant: { holds: callable },
  sometimes: { holds: callable },
};
const invariant: Shape = (value, place) => {
  must(
    "an invariant, such as `invariant(name, (run) => ...)`",
    (given) => isRecord(given) && Object.hasOwn(INVARIANTS, given.kind),
  )(value, place);
  having({ name, ...INVARIANTS[value.kind] })(value, place);
};

const status = must("a status from 200 to 599", (value) => Number.isInteger(value) && value >= 200 && value <= 599);
const replyFields = allOptional({ status, headers: dictionary(text), body: anything });
export const reply: Shape = roughly(replyFields);
const scriptedResponses = list(roughly({ ...replyFields, method: optional(name), path: optional(name) }));
const external = exactly({
  name,
  host: must(
    'a host name, such as "api.example.com" or "*.example.com"',
    (host) => typeof host === "string" && /^(\*\.)?[^\s/*]+$/.test(host),
  ),
  ...allOptional({
    dedupeBy: name,
    state: anything,
    handle: callable,
    responses: scriptedResponses,
  }),
});

const scriptedMethod = must(
  "{ returns }, { throws } or a function",
  (value) =>
    typeof value === "function" ||
    (isRecord(value) && Object.keys(value).length === 1 && ("returns" in value || typeof value.throws === "string")),
);
const script = exactly(allOptional({ methods: dictionary(scriptedMethod), fetch: scriptedResponses }));
const SETUPS: Record<string, Record<string, Shape>> = {
  kvNamespace: { values: dictionary(must("given", (value) => value !== undefined)) },
  r2Bucket: { objects: dictionary(text) },
  workflow: { className: name, name: optional(name) },
  service: { script },
  scriptedObject: { script },
  callee: { worker: exactly({ config: name, ...allOptional({ entry: name, entrypoint: name, env: name }) }) },
};
const setup: Shape = (value, place) => {
  having({ setup: name, binding: optional(name), file: optional(name) }, "a piece of setup, such as `d1Schema(...)`")(
    value,
    place,
  );
  having(SETUPS[value.setup] ?? {})(value, place);
};

const input = exactly({
  drive: oneOrList(drive),
  invariants: list(invariant),
  ...allOptional({
    name,
    worker: exactly(allOptional({ entry: name, config: name, env: name, handler: name })),
    setup: list(setup),
    externals: list(external),
    specs: list(name),
    bounds: exactly(
      allOptional({
        maxFaultsPerRun: whole(0),
        maxRedeliveries: whole(0),
        maxConcurrentInvocations: whole(1),
        budgetMs: whole(0),
        maxDelayMs: duration,
        faults,
        faultsAt: list(selector),
      }),
    ),
  }),
});

export function validate(exported: any): ScenarioData {
  must("the result of `defineScenario`", (value) => typeof value?.scenario === "string")(
    exported,
    "the default export",
  );
  input(exported.input, "scenario");
  const { drive: drives, externals = [], invariants } = (exported as ScenarioData).input;
  const eventCount = [drives].flat().reduce((sum, { events }: any) => sum + events.length, 0);
  if (eventCount === 0) throw new ScenarioError("the scenario drives no event");
  if (eventCount > MAX_EVENTS)
    throw new ScenarioError(`the scenario drives ${eventCount} events, and the limit is ${MAX_EVENTS}`);
  if (invariants.length === 0)
    throw new ScenarioError("the scenario has no invariants: fill in at least one, or there is nothing to check");
  for (const [kind, named] of [
    ["externals", externals],
    ["invariants", invariants],
  ] as const) {
    const repeated = named.find((item, index) => named.findIndex((other) => other.name === item.name) < index);
    if (repeated) throw new ScenarioError(`two ${kind} have the name "${repeated.name}"`);
  }
  return exported;
}
