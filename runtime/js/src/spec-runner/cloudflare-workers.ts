// Stands in for `cloudflare:workers`, so that a pure function can share its file with a class that extends one of
// these. `env` is left out on purpose: a module that imports it does not load, rather than fail on a missing binding.

export class DurableObject {}
export class RpcTarget {}
export class WorkerEntrypoint {}
export class WorkflowEntrypoint {}
