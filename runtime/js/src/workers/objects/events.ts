// Events that reach an object, or a Worker's socket, with no caller to answer.

import type { Invocation } from "../../kernel/invocation.ts";

/**
 * Runs a handler as `host`. `ended` is told once whether it succeeded: when it has settled and its writes are durable,
 * or when `host` dies.
 */
export function handleEvent(
  host: Invocation,
  target: string,
  handler: () => unknown,
  ended: (succeeded: boolean) => void,
): void {
  const { run } = host;
  let isOver = false;
  const end = (succeeded: boolean): void => {
    if (isOver) return;
    isOver = true;
    ended(succeeded);
  };
  host.whenDead(() => end(false));
  void host.enter(async () => {
    let succeeded = true;
    try {
      await handler();
    } catch (error) {
      host.noteThrown(error);
      succeeded = false;
    }
    if (host.isDead) return;
    const address = run.point(host.name, { target, op: "handled" }).index("return");
    const when = host.gate?.outbound();
    run.agenda.add({ address, thread: host.thread, owner: host, when, silent: true, run: () => end(succeeded) });
  });
}
