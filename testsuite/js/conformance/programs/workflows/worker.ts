import { WorkflowEntrypoint } from "cloudflare:workers";
import { NonRetryableError } from "cloudflare:workflows";
import { attempt, attemptAll, Dice, serve, unlikeEmulator } from "../../serve.ts";

type Note = (what: unknown) => void;
type Script = (step: any, note: Note, event: any) => Promise<unknown>;

/** What each instance's callbacks did, in order. They run in the isolate that serves the programs. */
const notes = new Map<string, unknown[]>();
const quickly = (limit: number) => ({ retries: { limit, delay: 1, backoff: "constant" } });
const fail = (error: unknown) => () => Promise.reject(error);
const undo = (note: Note) => ({
  rollback: async ({ ctx, error, output, stepName }: any) => note({ undo: stepName, step: ctx.step, error, output }),
});

const SCRIPTS: Record<string, Script> = {
  async values(step, note, { payload, instanceId, workflowName, timestamp }) {
    note([payload, instanceId, workflowName, timestamp instanceof Date]);
    for (const value of [undefined, 0, { at: new Date(1), bytes: new Uint8Array([1]), map: new Map([[1, 2]]) }]) {
      note(await step.do("same name", async ({ step: which, attempt: number }: any) => (note([which, number]), value)));
    }
    note(await new Response(await step.do("stream", async () => new Response("streamed").body)).text());
    note(await step.do("settings", { retries: { limit: 1, delay: "2 seconds" } }, async ({ config }: any) => config));
    return { done: true };
  },

  async retries(step, note) {
    const flaky = async ({ attempt: number }: any) => (
      note(number),
      number < 3 ? Promise.reject(new Error("not yet")) : "at last"
    );
    const delay = ({ ctx, error }: any) => (note([ctx.attempt, error]), 1);
    await attemptAll(
      () => step.do("recovers", quickly(2), flaky),
      () => step.do("runs out", quickly(1), flaky),
      () => step.do("chooses its delay", { retries: { limit: 2, delay } }, flaky),
      () => step.do("bad delay", { retries: { limit: 2, delay: () => -1 } }, flaky),
      () => step.do("instance", quickly(1), async () => (note("again"), new (class Order {})())),
      () => step.do("typed", quickly(0), fail(new RangeError("range"))),
      () => step.do("final", quickly(3), async () => (note("once"), Promise.reject(new NonRetryableError("no")))),
      () => step.do("custom", quickly(0), fail(Object.assign(new Error("custom"), { name: "Declined" }))),
    ).then(note);
  },

  async timeout(step, note) {
    const released = Promise.withResolvers<void>();
    note(await attempt(() => step.do("slow", { ...quickly(0), timeout: 20 }, () => released.promise)));
    released.resolve();
    note(await attempt(() => step.waitForEvent("nobody", { type: "never", timeout: 20 })));
  },

  mistakes: (step, note) =>
    attemptAll(
      () => step.do("no callback", {}),
      () => step.do("n".repeat(257), async () => 1),
      () => step.do("line\nbreak", async () => 1),
      ...[
        { retries: { limit: 1 } },
        { retry: 1 },
        { timeout: 0 },
        { timeout: "soon" },
        { retries: { limit: -1, delay: 1 } },
      ].map((config) => () => step.do("settings", config, async () => 1)),
      () => step.do("rollback", async () => 1, {}),
      () => step.sleepUntil("past", 0),
    ).then(note),

  throws: async () => Promise.reject(new RangeError("out of run")),
  unhandled: (step) => step.do("final", fail(new NonRetryableError("no"))),
  unserialisable: (step) => step.do("function", async () => ({ call() {} })),

  async events(step, note) {
    await step.sleep("nap", 1);
    for (const type of ["second", "first", "first"]) {
      const { payload, type: received } = await step.waitForEvent("event", { type });
      note([received, payload]);
    }
  },

  async rollback(step, note, { payload }) {
    await step.do("one", async () => 1, undo(note));
    await step.do("plain", async () => 2);
    const stubborn = {
      rollback: async () => (note("stubborn"), Promise.reject(new Error("stuck"))),
      rollbackConfig: quickly(1),
    };
    await step.do("two", async () => 3, payload.stuck ? stubborn : undo(note));
    note("waiting");
    if (payload.waits) await step.waitForEvent("go", { type: "go" });
    await step.do("three", quickly(0), fail(new Error("declined")), undo(note));
  },

  async gated(step, note) {
    await step.do("first", async () => note("first"));
    await step.do("second", async () => note("second"));
    note("waiting");
    await step.waitForEvent("go", { type: "go" });
    return "through";
  },

  async random(step, note, { instanceId }) {
    const dice = new Dice(instanceId);
    const task = () => {
      const failures = dice.below(3);
      const error = dice.pick([new Error("again"), new Error("again"), new NonRetryableError("stop")]);
      const callback = async ({ step: which, attempt: number }: any) =>
        number > failures ? [which, number] : Promise.reject(error);
      return { name: dice.pick(["a", "b"]), config: quickly(dice.below(3)), callback };
    };
    const start = ({ name, config, callback }: any, options?: object) => step.do(name, config, callback, options);
    note(
      await dice.run(4, {
        step: () => start(task()),
        undoable: () => start(task(), undo(note)),
        parallel: () => Promise.allSettled(["x", "y"].map((name) => start({ ...task(), name }))),
        sleep: () => step.sleep("nap", 1),
      }),
    );
    return start(task());
  },
};

export class Flow extends WorkflowEntrypoint<unknown, any> {
  async run(event: any, step: any) {
    const note = (what: unknown) => void notes.set(event.instanceId, [...(notes.get(event.instanceId) ?? []), what]);
    return SCRIPTS[event.payload.script]?.(step, note, event);
  }
}

async function until(isMet: () => boolean | Promise<boolean>) {
  while (!(await isMet())) await scheduler.wait(5);
}

/** A failure can reset the emulator's engine under a call to it. */
const statusOf = (instance: any) => instance.status().catch(() => ({ status: "resetting" }));

async function ended(instance: any) {
  await until(async () => ["complete", "errored", "terminated"].includes((await statusOf(instance)).status));
  const { status, output, error } = await instance.status();
  return { status, output, error, notes: notes.get(instance.id) };
}

const finish =
  (script: string, params?: object) =>
  async ({ env, id }: any) =>
    ended(await env.FLOW.create({ id, params: { script, ...params } }));

async function waiting({ env, id }: any, script: string) {
  const instance = await env.FLOW.create({ id, params: { script, waits: true } });
  await until(() => notes.get(id)?.includes("waiting") ?? false);
  // The wait itself starts a moment after the note.
  await scheduler.wait(50);
  return instance;
}

const idsOf = (instances: any[]) => instances.map(({ id }) => id);

export default serve<{ FLOW: any }>({
  surface: {
    Workflow: ({ env }) => env.FLOW,
    WorkflowInstance: ({ env }) => env.FLOW.create(),
    async WorkflowStep({ env, id }) {
      let sample: unknown;
      SCRIPTS["sample"] = async (step) => void (sample = step);
      await finish("sample")({ env, id });
      return sample;
    },
  },

  programs: {
    "values and contexts": finish("values"),
    retries: finish("retries"),
    timeouts: finish("timeout"),
    "mistakes in steps": finish("mistakes"),
    "run() throws": finish("throws"),
    "a NonRetryableError escapes": finish("unhandled"),
    "a step returns what is not data": finish("unserialisable"),
    "rollback, last step first": finish("rollback"),
    "a rollback handler that keeps failing": finish("rollback", { stuck: true }),

    async "early events are kept by type, in order"({ env, id }) {
      const instance = await env.FLOW.create({ id, params: { script: "events" } });
      for (const [payload, type] of ["first", "first", "second"].entries()) await instance.sendEvent({ type, payload });
      return ended(instance);
    },

    creation: ({ env: { FLOW }, id }) =>
      attemptAll(
        async () => (await FLOW.create({ id })).id,
        () => FLOW.create({ id }),
        async () => (await FLOW.get(id)).id,
        () => FLOW.get(`${id}none`),
        async () => (await FLOW.create()).id.length,
        ...["a:b", "-a", "", "a".repeat(101), "batch", 7].map((bad) => () => FLOW.create({ id: bad })),
        async () => idsOf(await FLOW.createBatch([{ id }, { id: `${id}1` }, { id: `${id}1` }])),
        async () => {
          const { created, errors } = await FLOW.createBatch({
            instances: [{ id }, { id: `${id}2` }, { id: `${id}2` }],
          });
          return [idsOf(created), errors];
        },
        async () => (await FLOW.createBatch({ count: 2 })).created.length,
        ...[[], [{ id: "a b" }], { count: 0 }, { count: 101 }, {}].map((bad) => () => FLOW.createBatch(bad)),
      ),

    async deletion({ env: { FLOW }, id }) {
      const [first] = await Promise.all(
        [id, `${id}1`].map(async (each) => (await ended(await FLOW.create({ id: each })), FLOW.get(each))),
      );
      return attemptAll(
        () => first.delete(),
        () => FLOW.get(id),
        () => FLOW.deleteBatch([`${id}1`, `${id}none`]),
        () => FLOW.deleteBatch([]),
      );
    },

    async "pause and resume"(context) {
      const instance = await waiting(context, "gated");
      await instance.pause();
      await until(async () => (await statusOf(instance)).status === "paused");
      await scheduler.wait(50);
      await instance.resume();
      await until(() => notes.get(context.id)!.length > 3);
      await instance.sendEvent({ type: "go" });
      return ended(instance);
    },

    async termination(context) {
      const instance = await waiting(context, "rollback");
      await instance.terminate();
      return [await ended(instance), await attempt(() => instance.terminate())];
    },

    async "termination with rollback"(context) {
      const instance = await waiting(context, "rollback");
      await instance.terminate({ rollback: true });
      return ended(instance);
    },

    async restart(context) {
      const instance = await waiting(context, "gated");
      const outcomes = [await attempt(() => instance.restart({ from: { name: "missing" } }))];
      for (const options of [{ from: { name: "second" } }, undefined]) {
        notes.delete(context.id);
        await instance.restart(options);
        await until(() => notes.get(context.id)?.includes("waiting") ?? false);
        outcomes.push(notes.get(context.id));
      }
      await instance.terminate();
      return outcomes;
    },

    "the default delay between attempts": unlikeEmulator(10_000, async ({ env, id }) => {
      SCRIPTS["delay"] = (step) => step.do("settings", async ({ config }: any) => config.retries.delay);
      return (await finish("delay")({ env, id })).output;
    }),

    "an event for an instance that has ended": unlikeEmulator(
      {
        threw: new Error(
          "WorkflowError: (instance.not_running) Cannot send an event to an instance that is not running",
        ),
      },
      async ({ env, id }) => (
        await finish("none")({ env, id }),
        attempt(async () => (await env.FLOW.get(id)).sendEvent({ type: "late" }))
      ),
    ),
  },

  sequence: finish("random"),
});
