// The real local bindings: Miniflare, on workerd.

import { join } from "node:path";
import { build } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { workersIn, type Deployed } from "./configs.ts";

export interface Emulator {
  ask(request: object): Promise<any>;
  stop(): Promise<void>;
}

const by = (key: string, items: any[] | undefined, value: (item: any) => unknown): any =>
  Object.fromEntries((items ?? []).map((item) => [item[key], value(item)]));

async function optionsOf({ folder, config }: Deployed): Promise<any> {
  const { outputFiles } = await build({
    entryPoints: [join(folder, config.main)],
    bundle: true,
    write: false,
    keepNames: true,
    format: "esm",
    target: "es2024",
    conditions: ["workerd", "worker", "browser"],
    external: ["cloudflare:*", "node:*"],
  });
  const sqliteClasses = (config.migrations ?? []).flatMap((migration: any) => migration.new_sqlite_classes ?? []);
  return {
    name: config.name,
    modules: true,
    script: outputFiles[0]!.text,
    compatibilityDate: config.compatibility_date,
    compatibilityFlags: config.compatibility_flags,
    bindings: config.vars,
    kvNamespaces: by("binding", config.kv_namespaces, ({ id }) => id),
    r2Buckets: by("binding", config.r2_buckets, ({ bucket_name }) => bucket_name),
    d1Databases: by("binding", config.d1_databases, ({ database_id }) => database_id),
    ratelimits: by("name", config.ratelimits, ({ namespace_id, simple }) => ({ namespace_id, simple })),
    analyticsEngineDatasets: by("binding", config.analytics_engine_datasets, ({ dataset }) => ({ dataset })),
    workflows: by("binding", config.workflows, ({ name, class_name }) => ({ name, className: class_name })),
    serviceBindings: by("binding", config.services, ({ service, entrypoint, props }) => ({
      name: service,
      entrypoint,
      props,
    })),
    durableObjects: by("name", config.durable_objects?.bindings, ({ class_name, script_name }) => ({
      className: class_name,
      scriptName: script_name,
      useSQLite: sqliteClasses.includes(class_name),
    })),
    queueProducers: by("binding", config.queues?.producers, ({ queue }) => ({ queueName: queue })),
    queueConsumers: by("queue", config.queues?.consumers, (consumer) => ({
      maxBatchSize: consumer.max_batch_size,
      maxBatchTimeout: consumer.max_batch_timeout,
      maxRetries: consumer.max_retries,
      deadLetterQueue: consumer.dead_letter_queue,
      retryDelay: consumer.retry_delay,
    })),
    outboundService: () => new Response("a conformance program must not fetch", { status: 502 }),
  };
}

export async function startEmulator(folder: string): Promise<Emulator> {
  const workers = await Promise.all(workersIn(folder).map(optionsOf));
  const miniflare = new Miniflare({
    ...convertV4MiniflareOptions({ cf: false, workers }),
    handleStructuredLogs: () => {},
  });
  return {
    async ask(request) {
      const response = await miniflare.dispatchFetch("https://worker.example/", {
        method: "POST",
        body: JSON.stringify([request]),
      });
      if (!response.ok) throw new Error(`the emulator fails on ${JSON.stringify(request)}: ${await response.text()}`);
      return ((await response.json()) as unknown[])[0];
    },
    stop: () => miniflare.dispose(),
  };
}
