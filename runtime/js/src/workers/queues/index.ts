// Queues, from producer to consumer, and the `queue` drive.

import type { QueueDrive } from "../../api/cloudflare/drives.ts";
import { listed, ScenarioError } from "../../kernel/errors.ts";
import type { Platform } from "../platform.ts";
import { serialize } from "./body.ts";
import { QueueModel } from "./model.ts";
import { QueueProducer } from "./producer.ts";

/** What wrangler gives a consumer that sets nothing. */
const DEFAULT_CONSUMER = {
  maxBatchSize: 10,
  maxBatchTimeout: 5,
  maxRetries: 3,
  deadLetterQueue: null,
  maxConcurrency: null,
  retryDelay: 0,
};

export function installQueues(platform: Platform): void {
  const queues = new Map<string, QueueModel>();
  const queueNamed = (name: string): QueueModel => {
    if (!queues.has(name)) queues.set(name, platform.add(new QueueModel(name)));
    return queues.get(name)!;
  };

  for (const { worker, binding } of platform.bindings("queue")) {
    const queue = queueNamed(binding.queue);
    const format = worker.hasFlag("queues_json_messages", "no_queues_json_messages", "2024-03-18") ? "json" : "v8";
    worker.bind(binding.name, () => new QueueProducer(queue, format));
  }
  for (const worker of platform.workers) {
    for (const settings of worker.config.consumers) {
      const deadLetters = settings.deadLetterQueue === null ? undefined : queueNamed(settings.deadLetterQueue);
      queueNamed(settings.queue).consumer = { worker, settings, deadLetters };
    }
  }
  for (const drive of platform.scenario.drives) {
    if (drive.drive !== "queue") continue;
    const { queue } = drive as QueueDrive;
    const consumed = platform.workers.flatMap(({ config }) => config.consumers.map((consumer) => consumer.queue));
    if (consumed.length > 0 && !consumed.includes(queue)) {
      throw new ScenarioError(
        `the scenario drives the queue "${queue}", but the wrangler config has consumers for ${listed(consumed)}`,
      );
    }
    queueNamed(queue).consumer ??= {
      worker: platform.main,
      settings: { ...DEFAULT_CONSUMER, queue },
      deadLetters: undefined,
    };
  }

  const bodies = new Map(
    platform.scenario.events
      .filter(({ drive }) => drive.drive === "queue")
      .map(({ id, data }) => [id, serialize(data.body, "json")]),
  );
  platform.drive<QueueDrive>("queue", (_run, { queue }, events) => {
    for (const event of events) queues.get(queue)!.drive(event, bodies.get(event.id)!);
  });
}
