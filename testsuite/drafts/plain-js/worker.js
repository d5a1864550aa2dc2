async function vote(request, env) {
  const { kind, voterId, weight, tags } = await request.json();
  if (kind !== "ballot" || !Number.isInteger(weight) || !Array.isArray(tags)) return new Response(null, { status: 400 });
  await env.DB.prepare("insert into ballots (voter_id, weight) values (?, ?)").bind(voterId, weight).run();
  return new Response(null, { status: 201 });
}

async function subscribe(request, env) {
  const form = await request.formData();
  const reply = await fetch("https://" + form.get("list") + ".lists.example/join?key=" + env.LIST_KEY);
  return new Response((await reply.json()).member.id);
}

const routes = { "POST /votes": vote, "POST /subscribe": subscribe };

export default {
  fetch(request, env) {
    const handler = routes[`${request.method} ${new URL(request.url).pathname}`];
    return handler ? handler(request, env) : new Response("Not found", { status: 404 });
  },
};
