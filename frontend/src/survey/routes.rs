//! The requests that make the Worker do something: from a router's table, or from the conditions in `fetch()`.

use eutaxy_ir::Literal;
use indexmap::IndexMap;

use super::Route;
use super::paths::route_of_pattern;
use super::shape::Shape;
use super::value::{Fact, Part, Value};
use super::walk::Walk;

const MAX_MOUNTS: usize = 8;

#[derive(Default)]
pub struct Routes<'a> {
    /// Whether the walk is under a request.
    pub serving: bool,
    registered: Vec<Registration<'a>>,
    /// For a router, the one that it is mounted on, and at what prefix.
    mounts: IndexMap<usize, (usize, String)>,
    /// Each with the document of its body.
    reached: Vec<(Route, Option<usize>)>,
}

/// A call such as `app.post(path, ...handlers)` on something from a package: Hono, itty-router and their like.
#[derive(Clone)]
struct Registration<'a> {
    router: usize,
    /// `None` for middleware.
    method: Option<String>,
    path: String,
    handlers: Vec<Value<'a>>,
}

impl<'a> Walk<'a> {
    /// The router that the call gives back, if it is a call that routers have.
    pub fn call_router(
        &mut self,
        package: &str,
        router: usize,
        name: &str,
        arguments: &[Value<'a>],
    ) -> Option<Value<'a>> {
        let (method, arguments) = match (name, arguments) {
            ("on", [method, rest @ ..]) => {
                (self.element(method.clone()).or(method.clone()).literal_text()?.to_owned(), rest)
            }
            _ => (name.to_owned(), arguments),
        };
        let method = method.to_uppercase();
        let path = arguments.first().and_then(Value::literal_text).filter(|path| path.starts_with(['/', '*']));
        match (method.as_str(), path, arguments) {
            ("ROUTE", Some(prefix), [_, Value::Package(_, child)]) => {
                self.routes.mounts.insert(*child, (router, prefix.to_owned()));
            }
            ("BASEPATH", Some(prefix), _) => {
                return Some(self.mounted(package, router, prefix));
            }
            ("USE", ..) | ("GET" | "POST" | "PUT" | "PATCH" | "DELETE" | "ALL", Some(_), [_, _, ..]) => {
                let path = path.unwrap_or("*").to_owned();
                let is_middleware = method == "USE" || (method == "ALL" && path.ends_with('*'));
                let method = (!is_middleware).then_some(method);
                self.routes.registered.push(Registration { router, method, path, handlers: arguments.to_vec() });
            }
            ("ONERROR" | "NOTFOUND", ..) => {}
            _ => return None,
        }
        Some(Value::Package(package.to_owned(), router))
    }

    /// A new router whose routes stand under `prefix` of `parent`.
    pub fn mounted(&mut self, package: &str, parent: usize, prefix: &str) -> Value<'a> {
        let router = self.made_by(package);
        self.routes.mounts.insert(self.packages, (parent, prefix.to_owned()));
        router
    }

    pub fn serve_registered_routes(&mut self) {
        let registered = self.routes.registered.clone();
        for route in &registered {
            let Some(method) = &route.method else { continue };
            let path = self.routes.full_path(route);
            let guards = |other: &&Registration| {
                other.method.is_none() && path.starts_with(self.routes.full_path(other).trim_end_matches("/:path"))
            };
            let chain: Vec<_> =
                registered.iter().filter(guards).chain([route]).flat_map(|r| r.handlers.clone()).collect();
            self.afresh(|walk| {
                walk.routes.serving = true;
                walk.facts.extend((method != "ALL").then(|| Fact::Method(method.clone())));
                walk.facts.push(Fact::Path(path));
                for handler in chain {
                    match handler {
                        Value::Function(handler) => drop(walk.enter(&handler, vec![Value::Request, Value::Env])),
                        Value::Test(guard) => walk.facts.extend(guard.0),
                        Value::Validator(shape) => drop(walk.request_body(shape)),
                        _ => {}
                    }
                }
                // A route that is meant to write counts even where no effect of it was seen.
                if method != "GET" {
                    walk.reach_effect();
                }
            });
        }
    }

    /// The request's body, which is one document however often it is read.
    pub fn request_body(&mut self, shape: Shape) -> Value<'a> {
        let read =
            self.facts.iter().find_map(|fact| if let Fact::Body(document) = fact { Some(*document) } else { None });
        let document = read.unwrap_or_else(|| self.document());
        self.note(Fact::Body(document));
        self.documents[document].learn(shape);
        self.reach_effect();
        Value::Data(document, Vec::new())
    }

    pub fn note(&mut self, fact: Fact) {
        if !self.facts.contains(&fact) {
            self.facts.push(fact);
        }
    }

    pub fn entry(&mut self, part: Part, name: &str) -> Value<'a> {
        let name = if part == Part::Headers { name.to_lowercase() } else { name.to_owned() };
        self.note(Fact::Entry(part, name.clone(), None));
        Value::Entry(part, name)
    }

    /// The walk has come to a binding, a `fetch` or the body: an event that gets here is worth sending.
    pub fn reach_effect(&mut self) {
        let (mut route, mut body) = (Route::default(), None);
        let mut segments = Vec::new();
        for fact in self.facts.iter().cloned() {
            match fact {
                Fact::Field(document, shape) => self.documents[document].learn(shape),
                Fact::Truth(document, path, value) => {
                    if self.documents[document].get(&path) == Some(&Shape::Bool) {
                        self.documents[document].learn(Shape::Literal(Literal::Bool(value)).at(&path));
                    }
                }
                Fact::Method(method) => route.method = Some(method),
                Fact::Path(path) => route.path = Some(path),
                Fact::Body(document) => body = Some(document),
                Fact::Segment(index, text) => {
                    segments.resize(segments.len().max(index + 1), None);
                    segments[index] = text.or(segments[index].take());
                }
                Fact::Entry(part, name, value) => {
                    let entries = match part {
                        Part::Headers => &mut route.headers,
                        Part::Query => &mut route.query,
                        Part::Form => &mut route.form,
                    };
                    let known = entries.entry(name).or_default();
                    *known = known.take().or(value);
                }
            }
        }
        if route.path.is_none() && segments.len() > 1 {
            let segments = segments.iter().skip(1).map(|text| format!("/{}", text.as_deref().unwrap_or(":id")));
            route.path = Some(segments.collect());
        }
        if self.routes.serving {
            self.routes.add(route, body);
        }
    }
}

impl Routes<'_> {
    fn full_path(&self, registration: &Registration) -> String {
        let mounts =
            std::iter::successors(self.mounts.get(&registration.router), |(parent, _)| self.mounts.get(parent));
        route_of_pattern(
            &mounts.take(MAX_MOUNTS).fold(registration.path.clone(), |path, (_, prefix)| format!("{prefix}/{path}")),
        )
    }

    fn add(&mut self, route: Route, body: Option<usize>) {
        match self.reached.iter_mut().find(|(known, _)| (&known.method, &known.path) == (&route.method, &route.path)) {
            Some((known, known_body)) => {
                *known_body = known_body.or(body);
                let pairs = [
                    (&mut known.headers, route.headers),
                    (&mut known.query, route.query),
                    (&mut known.form, route.form),
                ];
                for (known, more) in pairs {
                    for (name, value) in more {
                        let entry = known.entry(name).or_default();
                        *entry = entry.take().or(value);
                    }
                }
            }
            None => self.reached.push((route, body)),
        }
    }

    /// Leaves out a route that only leads to others, as a session lookup before the routing does.
    pub fn finish(&self, documents: &[Shape]) -> Vec<Route> {
        let leads_to = |route: &Route, other: &Route| {
            let covers = |general: &Option<String>, particular| general.is_none() || general == particular;
            route != other && covers(&route.method, &other.method) && covers(&route.path, &other.path)
        };
        let own =
            self.reached.iter().filter(|(route, _)| !self.reached.iter().any(|(other, _)| leads_to(route, other)));
        own.map(|(route, body)| Route { body: body.map(|body| documents[body].clone()), ..route.clone() }).collect()
    }
}
