import { attempt, attemptAll, serve, unlikeEmulator } from "../../serve.ts";

type Env = { JOBS: any; ECHO: any };
type Action = "ack" | "retry" | "ackAll" | "retryAll" | "throw" | "rejectLater" | "resolveLater";
/** What the consumer does at each attempt. Past the last, it just returns. */
type Job = { key: string; attempts: Action[][] };

// The producer and the consumer share an isolate, so they can meet in its memory.
const deliveries = new Map<string, string[]>();
const echoes: { batch: MessageBatch; message: Message }[] = [];

async function until(holds: () => boolean): Promise<void> {
  while (!holds()) await scheduler.wait(2);
}

async function echo({ ECHO }: Env, body: unknown, options?: object) {
  const count = echoes.length;
  await ECHO.send(body, options);
  await until(() => echoes.length > count);
  return echoes[count]!;
}

/** The deliveries of a job. A marker that goes round as often as any job could shows that no more are coming. */
async function deliveriesOf({ JOBS }: Env, key: string, attempts: Action[][]): Promise<string[]> {
  const marker = `${key} marker`;
  deliveries.set(key, []).set(marker, []);
  await JOBS.sendBatch([{ body: { key, attempts } }]);
  for (const round of [1, 2]) {
    await JOBS.send({ key: marker, attempts: [["retry"], ["retry"], ["retry"]] });
    await until(() => deliveries.get(marker)!.length === 4 * round);
  }
  return deliveries.get(key)!;
}

const handlers = serve<Env>({
  surface: {
    Queue: ({ env }) => env.ECHO,
    MessageBatch: async ({ env }) => (await echo(env, 1)).batch,
    Message: async ({ env }) => (await echo(env, 1)).message,
  },

  programs: {
    "each content type": ({ env }) => {
      const rich = { at: new Date(0), gone: undefined, nan: NaN, set: new Set([1]) };
      const bytes = new Uint8Array([1, 2, 3]);
      const bodies = [rich, "text", "", null, 0, bytes.subarray(1), bytes.buffer, 1n, undefined];
      return attemptAll(
        ...[undefined, "json", "JSON", "text", "bytes", "v8", "xml"].flatMap((contentType) =>
          bodies.map((body) => async () => (await echo(env, body, { contentType })).message.body),
        ),
      );
    },

    async "a message and its batch"({ env }) {
      const body = { n: 1 };
      const echoed = echo(env, body);
      body.n = 2;
      const { batch, message } = await echoed;
      return [
        batch.queue,
        batch.messages.length,
        message.body,
        message.attempts,
        typeof message.id,
        message.timestamp instanceof Date,
      ];
    },

    "what a producer refuses": async ({ env: { ECHO } }) => {
      const many = (count: number, body: string) =>
        Array.from({ length: count }, () => ({ body, contentType: "text" }));
      const refusals = await attemptAll(
        () => ECHO.send("x".repeat(128_001), { contentType: "text" }),
        () => ECHO.send(1, { delaySeconds: -1 }),
        () => ECHO.send(1, { delaySeconds: 86_401 }),
        () => ECHO.sendBatch(many(101, "x")),
        () => ECHO.sendBatch(many(3, "x".repeat(100_000))),
      );
      // Only the emulator's wording could be compared, and production's differs.
      const thrown = refusals.map((outcome: any) => outcome.threw?.name);
      return [
        thrown,
        await attempt(() => ECHO.sendBatch([])),
        await attempt(() => ECHO.sendBatch([{ body: undefined }])),
      ];
    },

    "retries end in the dead-letter queue": ({ env, id }) =>
      deliveriesOf(env, id, [["retry"], ["throw"], ["retryAll"]]),

    "waitUntil decides an undecided message": ({ env, id }) =>
      deliveriesOf(env, id, [["rejectLater"], ["resolveLater"]]),

    "an acknowledgement survives a throw": unlikeEmulator(["jobs 1"], ({ env, id }) =>
            deliveriesOf(env, id, [["ack", "throw"]]),
    ),

    "an acknowledgement survives retryAll": unlikeEmulator(["jobs 1"], ({ env, id }) =>
      deliveriesOf(env, id, [["ack", "retryAll"]]),
    ),

  },

  sequence({ env, id, random }) {
    const decision = () => random.pick<Action>(["ack", "retry", "retry", "ackAll", "retryAll", "retryAll"]);
    const actions = () =>
      random.pick<Action[]>([
        [],
        ["throw"],
        [decision()],
        [decision(), decision()],
        [decision(), decision(), decision()],
      ]);
        // The emulator forgets an acknowledgement at retryAll(), which a program above holds to production's rule.
    const comparable = (all: Action[]) => (all[0] === "ack" ? all.filter((action) => action !== "retryAll") : all);
    return deliveriesOf(env, id, [actions(), actions(), actions()].map(comparable));
  },
});

export default {
  ...handlers,
  queue(batch, _env, ctx) {
    const message = batch.messages[0]!;
    if (batch.queue === "echo") return void echoes.push({ batch, message });
    const { key, attempts } = message.body as Job;
    deliveries.get(key)!.push(batch.queue === "dead" ? "dead" : `jobs ${message.attempts}`);
    for (const action of batch.queue === "dead" ? [] : (attempts[message.attempts - 1] ?? [])) {
      if (action === "throw") throw new Error("as planned");
      if (action === "ack" || action === "retry") message[action]();
      else if (action === "ackAll" || action === "retryAll") batch[action]();
      else ctx.waitUntil(action === "resolveLater" ? Promise.resolve() : Promise.reject(new Error("as planned")));
    }
  },
} satisfies ExportedHandler<Env>;
