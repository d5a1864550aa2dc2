import { Agent, routeAgentRequest, type Connection, type WSMessage } from "agents";

export class Poll extends Agent<Cloudflare.Env, { votes: number }> {
  initialState = { votes: 0 };
  // Connections survive hibernation, but this does not.
  voters = new Set<string>();

  onMessage(connection: Connection, message: WSMessage) {
    const { voter } = JSON.parse(message as string);
    if (this.voters.has(voter)) return connection.send(JSON.stringify({ type: "already_voted" }));
    this.voters.add(voter);
    this.setState({ votes: this.state.votes + 1 });
  }
}

export default {
  async fetch(request: Request, env: Cloudflare.Env) {
    return (await routeAgentRequest(request, env)) ?? new Response("Not found", { status: 404 });
  },
};
