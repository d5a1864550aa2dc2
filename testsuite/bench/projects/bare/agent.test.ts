import { env, runInDurableObject } from "cloudflare:test";
import { loop } from "./loop";
import worker from "./worker.fixed";

globalThis.fetch = async () => Response.json({ flagged: false });

async function addNote(id) {
  const upgrade = new Request("https://worker.example/agents/room/retro", { headers: { upgrade: "websocket" } });
  const { webSocket } = await worker.fetch(upgrade, env);
  const added = new Promise((resolve) => {
    webSocket.addEventListener("message", ({ data }) => JSON.parse(data).type === "note_added" && resolve());
  });
  webSocket.accept();
  webSocket.send(JSON.stringify({ type: "add_note", id, text: "More pairing" }));
  await added;
  webSocket.close(1000);
}

// The Agent keeps nothing but its state, so setting that resets it, and costs far less than a new Agent.
loop(async () => {
  await Promise.all([addNote("n1"), addNote("n2")]);
  await runInDurableObject(env.Room.getByName("retro"), (room) => room.setState({ notes: [] }));
});
