import { Agent, callable, routeAgentRequest } from "agents";

export class TallyAgent extends Agent<Env, { total: number }> {
  initialState = { total: 0 };

  @callable()
  add(label: string, count: number) {
    this.setState({ total: this.state.total + count });
    return label;
  }
}

export default { fetch: (request: Request, env: Env) => routeAgentRequest(request, env) };
