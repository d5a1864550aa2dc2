// One real timer outlasts every promise that can settle without I/O. workerd does not promise that, so it is checked.

const realSetTimeout = setTimeout.bind(globalThis);
const realNow = Date.now;
const realLog = console.log.bind(console);
const HEARTBEAT_MS = 250;
let lastHeartbeat = 0;

export function whenQuiet(callback: () => void): void {
  // Any output tells the host that the Worker still yields, however long a batch takes.
  const now = realNow();
  if (now - lastHeartbeat > HEARTBEAT_MS) {
    lastHeartbeat = now;
    realLog("");
  }
  realSetTimeout(callback, 0);
}

export async function checkQuiescence(): Promise<void> {
  let finished = false;
  void (async () => {
    const text = await new Response(await new Response("{}").arrayBuffer()).text();
    const copy = new Blob([text]).stream().pipeThrough(new IdentityTransformStream());
    await new Response(copy).json();
    await crypto.subtle.digest("SHA-1", new Uint8Array());
    finished = true;
  })();
  await new Promise<void>(whenQuiet);
  if (!finished)
    throw new Error(
      "this version of workerd settles promises later than Eutaxy relies on; use the version that Eutaxy pins",
    );
}
