// The classes that a Worker extends. The runtime's own accept only a real `ctx`.

class HasContext {
  ctx: any;
  env: any;

  constructor(ctx: unknown, env: unknown) {
    this.ctx = ctx;
    this.env = env;
  }
}

export class WorkerEntrypoint extends HasContext {}
export class DurableObject extends HasContext {}
export class WorkflowEntrypoint extends HasContext {}
export class RpcTarget {}
