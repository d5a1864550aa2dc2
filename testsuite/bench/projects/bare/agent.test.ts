import { env } from "cloudflare:test";
import { loop } from "./loop";
import worker from "./worker.fixed";

globalThis.fetch = async () => Response.json({ flagged: false });

async function addNote(room, id) {
  const upgrade = new Request(`https://worker.example/agents/room/${room}`, { headers: { upgrade: "websocket" } });
  const { webSocket } = await worker.fetch(upgrade, env);
  const added = new Promise((resolve) => {
    webSocket.addEventListener("message", ({ data }) => JSON.parse(data).type === "note_added" && resolve());
  });
  webSocket.accept();
  webSocket.send(JSON.stringify({ type: "add_note", id, text: "More pairing" }));
  await added;
  webSocket.close(1000);
}

// A new name is the cheapest reset.
loop(async (run) => {
  await Promise.all([addNote(`room-${run}`, "n1"), addNote(`room-${run}`, "n2")]);
});
