//! What drives the Worker: a queue, else a cron trigger, else an Agent's WebSocket, else requests or RPC.

use eutaxy_frontend::survey::{Agent, Method, Route, Shape};
use indexmap::IndexMap;
use serde_json::{Value, json};

use super::example::{example, example_text};
use super::{Call, Worker};

/// More routes than this make too many orders for a first search.
const MAX_ROUTES: usize = 3;

pub struct Events {
    pub drive: Call,
    pub count: usize,
    /// The bodies of two events of one kind, which show the fields that tell events apart.
    pub pair: [Value; 2],
    /// What was guessed.
    note: String,
}

pub fn choose(worker: &Worker, notes: &mut Vec<String>) -> Events {
    let Worker { config, survey } = worker;
    let handles = |name: &str| survey.handlers.as_ref().is_none_or(|all| all.iter().any(|handler| handler == name));

    let mut consumers: Vec<_> =
        config.consumers.iter().filter(|_| handles("queue")).map(|c| c.queue.as_str()).collect();
    let is_dead_letters =
        |queue| config.consumers.iter().any(|other| other.dead_letter_queue.as_deref() == Some(queue));
    consumers.sort_by_key(|queue| (is_dead_letters(*queue), survey.queue.as_deref() != Some(queue)));

    let mut drives: Vec<_> = consumers.into_iter().map(|name| queue(name, &survey.message)).collect();
    drives.extend(config.crons.iter().filter(|_| handles("scheduled")).map(|expression| cron(expression)));
    drives.extend(survey.agents.iter().map(websocket));
    let mut requests = handles("fetch").then(|| http(&survey.routes, notes));
    drives.extend(requests.take_if(|_| !survey.routes.is_empty()));
    drives.extend(survey.methods.first().map(|first| rpc(first, &survey.methods)));
    if drives.is_empty() && requests.is_none() && handles("scheduled") {
        notes.push("The config names no cron trigger, so the expression is made up.".to_owned());
        drives.push(cron("0 * * * *"));
    }
    if drives.is_empty() {
        drives.push(requests.unwrap_or_else(|| http(&[], notes)));
    }

    let chosen = drives.remove(0);
    notes.insert(0, chosen.note.clone());
    notes.extend(
        drives
            .iter()
            .map(|other| format!("Another drive, to use instead or to race in an array: {}", other.drive.line())),
    );
    chosen
}

fn pair(shape: &Shape) -> [Value; 2] {
    [1, 2].map(|number| example("", shape, number))
}

fn guessed(what: &str, shape: &Shape) -> String {
    match shape {
        Shape::Unknown => format!("The code does not show what {what} hold; fill them in."),
        _ => format!("The fields of {what} come from the code, and their values are made up."),
    }
}

fn queue(name: &str, message: &Shape) -> Events {
    let pair = pair(message);
    let messages = pair.iter().map(|body| json!({ "body": body })).collect();
    Events {
        drive: Call::new("queue", [json!(name), messages]),
        count: 2,
        pair,
        note: guessed("the messages", message),
    }
}

fn cron(expression: &str) -> Events {
    let note = "Two ticks of the cron trigger run, and may overlap. Seed the data that they are to work on.".to_owned();
    let drive = Call::new("cron", [json!(expression), json!({ "ticks": 2 })]);
    Events { drive, count: 2, pair: Default::default(), note }
}

fn websocket(agent: &Agent) -> Events {
    let (pair, note) = match (&agent.message, agent.callable.first()) {
        (Some(message), _) => (pair(message), guessed("the WebSocket messages", message)),
        (None, Some(method)) => {
            let frame = |n| json!({ "type": "rpc", "id": format!("call-{n}"), "method": method.name, "args": arguments(method, n) });
            ([1, 2].map(frame), format!("Each client calls the Agent's {}() with made-up arguments.", method.name))
        }
        (None, None) => (pair(&Shape::Unknown), guessed("the WebSocket messages", &Shape::Unknown)),
    };
    let path = format!("/agents/{}/main", agent_segment(&agent.binding));
    let connections = pair.iter().map(|data| json!({ "path": path, "messages": [{ "data": data }] })).collect();
    let note = format!("{note} {path} is the SDK's default route to one Agent.");
    Events { drive: Call::new("websocket", [connections]), count: 2, pair, note }
}

/// The SDK puts a dash before every capital, unless the whole name is in capitals.
fn agent_segment(binding: &str) -> String {
    let shouts = !binding.contains(char::is_lowercase);
    let dashed = |c: char| (c.is_uppercase() && !shouts).then_some('-').into_iter().chain(c.to_lowercase());
    binding.chars().flat_map(dashed).collect::<String>().replace('_', "-").trim_matches('-').to_owned()
}

fn arguments(method: &Method, number: usize) -> Value {
    method.parameters.iter().map(|(name, shape)| example(name, shape, number)).collect()
}

/// The first method twice, and its entrypoint's next ones once.
fn rpc(first: &Method, all: &[Method]) -> Events {
    let others = all.iter().skip(1).filter(|method| method.entrypoint == first.entrypoint).take(MAX_ROUTES - 1);
    let calls = [(first, 1), (first, 2)].into_iter().chain(others.map(|method| (method, 1)));
    let calls: Vec<_> =
        calls.map(|(method, n)| json!({ "method": method.name, "args": arguments(method, n) })).collect();
    let mut caller = json!({ "retries": 2 });
    if let Some(entrypoint) = &first.entrypoint {
        caller["entrypoint"] = json!(entrypoint);
    }
    let note = "The calls' arguments are made up, and their caller is taken to retry twice.".to_owned();
    let pair = [1, 2].map(|number| arguments(first, number));
    Events { count: calls.len(), drive: Call::new("rpc", [json!(calls), caller]), pair, note }
}

/// Routes that write come first. The first is sent twice, so that it can race with itself.
fn http(routes: &[Route], notes: &mut Vec<String>) -> Events {
    let unknown = [Route::default()];
    let mut ordered: Vec<_> = if routes.is_empty() { &unknown } else { routes }.iter().collect();
    ordered.sort_by_key(|route| ["GET", "HEAD", "OPTIONS"].contains(&method(route)));
    let left_out = ordered.split_off(ordered.len().min(MAX_ROUTES));
    if !left_out.is_empty() {
        let names: Vec<_> = left_out.iter().map(|route| format!("{} {}", method(route), path(route))).collect();
        notes.push(format!("Routes with no request yet: {}.", names.join(", ")));
    }
    let mut requests: Vec<_> = ordered.iter().map(|route| request(route, 1)).collect();
    requests.insert(1, request(ordered[0], 2));
    let note = match routes {
        [] => "No route of fetch() was seen to reach a binding or another host; fill in the requests.",
        _ => "The requests' paths, headers and fields come from the code, and their values are made up.",
    };
    let note = format!("{note} Their sender is taken to resend after a 5xx or no answer.");
    let pair = [0, 1].map(|index| requests[index]["body"].clone());
    Events {
        count: requests.len(),
        drive: Call::new("http", [json!(requests), json!({ "retryOn": "5xx" })]),
        pair,
        note,
    }
}

fn method(route: &Route) -> &str {
    route.method.as_deref().unwrap_or(if route.body.is_some() || !route.form.is_empty() { "POST" } else { "GET" })
}

fn path(route: &Route) -> &str {
    route.path.as_deref().unwrap_or("/")
}

fn request(route: &Route, number: usize) -> Value {
    // A value that most patterns for an id accept, and the same in each request, so that they meet.
    let filled = |segment: &str| match segment.split_once(':') {
        Some((before, "number")) => format!("{before}1"),
        Some((before, _)) => format!("{before}a1"),
        None => segment.to_owned(),
    };
    let mut target = path(route).split('/').map(filled).collect::<Vec<_>>().join("/");
    if !route.query.is_empty() {
        target = format!("{target}?{}", url_encoded(&route.query, 1));
    }
    let mut request = json!({ "method": method(route), "path": target });
    for (name, demanded) in &route.headers {
        if let Some(value) = header(name, demanded.as_deref(), number) {
            request["headers"][name] = json!(value);
        }
    }
    if ["GET", "HEAD"].contains(&method(route)) {
        return request;
    }
    if !route.form.is_empty() {
        request["headers"]["content-type"] = json!("application/x-www-form-urlencoded");
        request["body"] = json!(url_encoded(&route.form, number));
    } else if let Some(body) = &route.body {
        request["body"] = example("", body, number);
    }
    request
}

/// `None` for a header that the drive sets itself, or whose mere presence changes the answer.
fn header(name: &str, demanded: Option<&str>, number: usize) -> Option<String> {
    match (name, demanded) {
        ("content-type" | "content-length" | "upgrade" | "origin" | "range", _) => None,
        _ if name.starts_with("if-") => None,
        (_, Some(value)) => Some(value.to_owned()),
        ("authorization", _) => Some("Bearer example".to_owned()),
        ("cookie", _) => Some("session=example".to_owned()),
        _ => Some(example_text(name.trim_start_matches("x-"), number)),
    }
}

fn url_encoded(entries: &IndexMap<String, Option<String>>, number: usize) -> String {
    let encode = |text: &str| -> String {
        let plain = |byte: u8| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte);
        text.bytes()
            .map(|byte| if plain(byte) { char::from(byte).to_string() } else { format!("%{byte:02X}") })
            .collect()
    };
    let entry = |(name, value): (&String, &Option<String>)| {
        format!("{}={}", encode(name), encode(&value.clone().unwrap_or_else(|| example_text(name, number))))
    };
    entries.iter().map(entry).collect::<Vec<_>>().join("&")
}
