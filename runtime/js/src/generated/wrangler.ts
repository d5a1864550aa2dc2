// Generated from runtime/host/src/wrangler. Do not edit.

export type WranglerConfig = { path: string, name: string, main: string | null, compatibilityDate: string | null, compatibilityFlags: Array<string>,
/**
 * With `.dev.vars` or `.env` applied.
 */
vars: Record<string, unknown>,
/**
 * The `vars` that came from `.dev.vars` or `.env`. Their values must never be shown.
 */
secretNames: Array<string>,
/**
 * `secrets.required`, whether or not a value was found.
 */
requiredSecrets: Array<string>, bindings: Array<Binding>, consumers: Array<QueueConsumer>, crons: Array<string>,
/**
 * The Durable Object classes that `migrations` or `exports` declare.
 */
durableClasses: { [key in string]: Storage },
/**
 * The rules in force, wrangler's defaults last. The first that matches applies.
 */
rules: Array<Rule>, alias: { [key in string]: string }, define: { [key in string]: string }, tsconfig: string | null,
/**
 * The names under `env`.
 */
environments: Array<string>, };

export type Binding = { name: string, } & ({ "kind": "d1", databaseId: string | null, migrations: Array<string>, } | { "kind": "kv", id: string | null, } | { "kind": "r2", bucketName: string | null, } | { "kind": "queue", queue: string, } | { "kind": "durable_object", className: string, scriptName: string | null, storage: Storage, } | { "kind": "service", service: string, entrypoint: string | null, props: unknown, } | { "kind": "workflow", workflowName: string, className: string, scriptName: string | null, } | { "kind": "rate_limit", limit: number, period: number, } | { "kind": "other", section: string, settings: unknown, });

export type QueueConsumer = { queue: string, maxBatchSize: number,
/**
 * In seconds.
 */
maxBatchTimeout: number, maxRetries: number, deadLetterQueue: string | null, maxConcurrency: number | null,
/**
 * In seconds.
 */
retryDelay: number, };

export type Storage = "sqlite" | "legacy-kv";

export type Rule = { kind: RuleKind, globs: Array<string>, };

export type RuleKind = "ESModule" | "CommonJS" | "CompiledWasm" | "Text" | "Data" | "PythonModule" | "PythonRequirement";

export type BindingKind = { "kind": "d1", databaseId: string | null, migrations: Array<string>, } | { "kind": "kv", id: string | null, } | { "kind": "r2", bucketName: string | null, } | { "kind": "queue", queue: string, } | { "kind": "durable_object", className: string, scriptName: string | null, storage: Storage, } | { "kind": "service", service: string, entrypoint: string | null, props: unknown, } | { "kind": "workflow", workflowName: string, className: string, scriptName: string | null, } | { "kind": "rate_limit", limit: number, period: number, } | { "kind": "other", section: string, settings: unknown, };
