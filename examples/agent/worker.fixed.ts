import { Agent, routeAgentRequest, type Connection, type WSMessage } from "agents";

export class Poll extends Agent<Cloudflare.Env, { votes: number }> {
  initialState = { votes: 0 };

  onStart() {
    this.ctx.storage.sql.exec("CREATE TABLE IF NOT EXISTS voters (name TEXT PRIMARY KEY)");
  }

  onMessage(connection: Connection, message: WSMessage) {
    const { voter } = JSON.parse(message as string);
    // With no `await` between them, this row and the new state are stored together or not at all.
    const added = this.sql`INSERT OR IGNORE INTO voters (name) VALUES (${voter}) RETURNING name`;
    if (added.length === 0) return connection.send(JSON.stringify({ type: "already_voted" }));
    this.setState({ votes: this.state.votes + 1 });
  }
}

export default {
  async fetch(request: Request, env: Cloudflare.Env) {
    return (await routeAgentRequest(request, env)) ?? new Response("Not found", { status: 404 });
  },
};
