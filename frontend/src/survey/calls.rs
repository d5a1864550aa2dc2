//! Calls: into the project's own functions, and what the platform's and libraries' calls reveal.

use swc_core::ecma::ast::{Expr, ExprOrSpread, TsTypeParamInstantiation};

use super::Provided;
use super::paths::host_of;
use super::shape::Shape;
use super::value::{Closure, Fact, METHOD, PATH, Part, Value};
use super::walk::Walk;
use crate::ast::{Body, bare};

const ARRAY_METHODS: [&str; 10] =
    ["map", "flatMap", "forEach", "filter", "find", "some", "every", "reduce", "sort", "join"];
const TEXT_METHODS: [&str; 7] = ["trim", "toLowerCase", "toUpperCase", "startsWith", "endsWith", "split", "replace"];

impl<'a> Walk<'a> {
    pub fn call_expression(
        &mut self,
        callee: &'a Expr,
        arguments: &'a [ExprOrSpread],
        type_arguments: Option<&TsTypeParamInstantiation>,
    ) -> Value<'a> {
        let callee = bare(callee);
        let member = callee.as_member().or_else(|| callee.as_opt_chain()?.base.as_member());
        let named = member.and_then(|member| Some((self.key(&member.prop)?, member)));
        let result = match named {
            Some((name, member)) => {
                let (receiver, arguments) = (self.expression(&member.obj), self.arguments(arguments));
                self.call_method(receiver, &name, arguments)
            }
            None => {
                let (function, arguments) = (self.expression(callee), self.arguments(arguments));
                self.call(function, arguments)
            }
        };
        // As in `request.json<Order>()`.
        if let Some(ty) = type_arguments.and_then(|all| all.params.first()) {
            self.annotate(&result, ty);
        }
        result
    }

    pub fn call(&mut self, function: Value<'a>, arguments: Vec<Value<'a>>) -> Value<'a> {
        let first = arguments.first().cloned().unwrap_or_default();
        match function {
            Value::Function(closure) => self.enter(&closure, arguments),
            Value::Package(package, _) => self.call_package(&package, arguments),
            Value::List(cases) => {
                for case in cases {
                    let (test, handler) = (self.index(case.clone(), 0).test(), self.index(case, 1));
                    if let Value::Function(handler) = handler {
                        self.branch(test.0, |walk| {
                            walk.enter(&handler, arguments.clone());
                            true
                        });
                    }
                }
                Value::Unknown
            }
            Value::Global(name) => match (name.as_str(), first) {
                ("fetch", url) => self.fetch(&url),
                ("JSON.parse", Value::Unparsed(document)) => {
                    self.documents[document].forget_text();
                    Value::Data(document, Vec::new())
                }
                ("Number.isInteger" | "Number.isSafeInteger" | "Number.isFinite", number) => {
                    self.learn(&number, Shape::Number);
                    Value::Unknown
                }
                ("Array.isArray", list) => {
                    self.element(list);
                    Value::Unknown
                }
                ("String" | "Object.freeze" | "Array.from" | "Promise.all" | "Promise.resolve", same) => same,
                _ => self.call_back(arguments, Value::Unknown),
            },
            _ => self.call_back(arguments, Value::Unknown),
        }
    }

    pub fn call_method(&mut self, receiver: Value<'a>, name: &str, arguments: Vec<Value<'a>>) -> Value<'a> {
        let first = arguments.first().cloned().unwrap_or_default();
        let text = first.literal_text().map(str::to_owned);
        match (receiver, name, text) {
            (Value::Object(object), ..) if self.objects[object].fields.contains_key(name) => {
                let method = self.field(object, name);
                self.call(method, arguments)
            }
            (owner @ (Value::Class(..) | Value::Module(_) | Value::Global(_)), ..) => {
                let function = self.member(owner, name);
                self.call(function, arguments)
            }
            (Value::Schema(shape), ..) => self.call_schema(shape, name, arguments),
            (Value::Package(package, router), ..) => match self.call_router(&package, router, name, &arguments) {
                Some(router) => router,
                None => self.call_package(&package, arguments),
            },
            (promise, "then", _) => self.call(first, vec![promise]),
            (same, "catch" | "finally" | "clone" | "toString" | "bind", _) => same,
            (Value::Binding(binding), ..) if matches!(self.env.get(&binding), Some(Provided::Objects(_))) => {
                self.reach_effect();
                if name == "jurisdiction" { Value::Binding(binding) } else { Value::Stub(binding) }
            }
            (Value::Binding(binding) | Value::Stub(binding), ..) => self.call_binding(binding, name, arguments),
            (Value::Request, "json", _) if arguments.is_empty() => self.request_body(Shape::Unknown),
            (Value::Request, "valid", Some(target)) if target == "json" => self.request_body(Shape::Unknown),
            (Value::Request, "text" | "arrayBuffer" | "blob" | "bytes", _) if arguments.is_empty() => {
                match self.request_body(Shape::Text(None)) {
                    Value::Data(document, _) => Value::Unparsed(document),
                    other => other,
                }
            }
            (Value::Request, "formData" | "parseBody", _) => Value::Entries(Part::Form),
            (Value::Request, "get", Some(_)) => self.member(Value::Request, "var"),
            (Value::Request, "query", None) => Value::Entries(Part::Query),
            (Value::Request, "query", Some(key)) => self.entry(Part::Query, &key),
            (Value::Request, "header", Some(key)) if arguments.len() == 1 => self.entry(Part::Headers, &key),
            (Value::Entries(part), "get" | "has" | "getAll", Some(key)) => self.entry(part, &key),
            (Value::Entry(part, key), "startsWith", Some(prefix)) => {
                Value::holds([Fact::Entry(part, key, Some(format!("{prefix}example")))])
            }
            (Value::Entry(Part::Headers, header), "match", _) if header == "cookie" => {
                let Value::Pattern(pattern) = first else { return Value::Unknown };
                let before_value = pattern.split('=').next().unwrap_or_default();
                self.cookie(before_value.rsplit(['/', ';', ' ']).next().unwrap_or_default())
            }
            (Value::Reply(document), "json", _) => Value::Data(document, Vec::new()),
            (Value::Reply(document), "text", _) => Value::Unparsed(document),
            (Value::Pattern(route), "test" | "exec", _) if is_request_path(&first) => Value::holds([Fact::Path(route)]),
            (path, ..) if is_request_path(&path) => call_on_path(path, name, first),
            (Value::Text(method), "toUpperCase" | "toLowerCase", _) if method == METHOD => Value::Text(method),
            (base @ Value::Text(_), "replace" | "trim", _) => base,
            (Value::Segments(_), "filter", _) => Value::Segments(1),
            (Value::Segments(from), "slice", _) => Value::Segments(from + 1),
            (Value::List(options), "includes", _) => first.equals(&options.into_iter().next().unwrap_or_default()),
            (data @ Value::Data(..), ..) if TEXT_METHODS.contains(&name) => {
                self.learn(&data, Shape::Text(None));
                if name.starts_with('t') { data } else { Value::Unknown }
            }
            (list @ (Value::Data(..) | Value::List(_)), ..) if ARRAY_METHODS.contains(&name) => {
                let element = self.element(list.clone());
                match name {
                    "reduce" => self.call(first, vec![Value::Unknown, element]),
                    "map" => Value::List(vec![self.call(first, vec![element])]),
                    _ => {
                        self.call(first, vec![element.clone()]);
                        if name == "find" { element } else { list }
                    }
                }
            }
            (receiver, ..) => {
                // `this.setState(..)` and `this.sql` in an Agent, or a call on storage.
                if matches!(receiver, Value::Object(_)) || name == "exec" || name == "put" {
                    self.reach_effect();
                }
                self.call_back(arguments, Value::Unknown)
            }
        }
    }

    pub fn enter(&mut self, closure: &Closure<'a>, arguments: Vec<Value<'a>>) -> Value<'a> {
        let identity = (closure.file, closure.function.span);
        if self.active.contains(&identity) {
            return Value::Unknown;
        }
        self.entered.insert(identity);
        self.active.push(identity);
        let outer = std::mem::take(&mut self.returned);
        self.within(closure.file, closure.this, |walk| {
            let mut arguments = arguments.into_iter();
            closure.function.parameters.iter().for_each(|name| walk.bind(name, arguments.next().unwrap_or_default()));
            walk.branch(Vec::new(), |walk| {
                match closure.function.body {
                    Body::Statements(statements) => drop(walk.statements(statements)),
                    Body::Expression(expr) => walk.returned = walk.expression(expr),
                }
                false
            });
            if let Some(ty) = closure.function.result {
                walk.annotate(&walk.returned.clone(), ty);
            }
        });
        self.active.pop();
        std::mem::replace(&mut self.returned, outer)
    }

    /// An unknown function is taken to call the functions that it is given, and to return what they do.
    pub fn call_back(&mut self, arguments: Vec<Value<'a>>, otherwise: Value<'a>) -> Value<'a> {
        arguments.into_iter().fold(otherwise, |result, argument| match argument {
            Value::Function(callback) => result.or(self.enter(&callback, Vec::new())),
            _ => result,
        })
    }

    fn call_package(&mut self, package: &str, arguments: Vec<Value<'a>>) -> Value<'a> {
        if let [Value::Text(target), Value::Schema(shape), ..] = arguments.as_slice() {
            return if target == "json" { Value::Validator(shape.clone()) } else { Value::Unknown };
        }
        if let ("hono/cookie", [Value::Request, Value::Text(name)]) = (package, arguments.as_slice()) {
            return self.cookie(name);
        }
        let options = arguments.first().cloned().unwrap_or_default();
        if let ("hono/bearer-auth", Value::Object(options)) = (package, &options) {
            let token = self.field(*options, "token").literal_text().map(|token| format!("Bearer {token}"));
            let demand = Fact::Entry(Part::Headers, "authorization".into(), token);
            self.note(demand.clone());
            return Value::holds([demand]);
        }
        if let ("itty-router", Value::Object(options)) = (package, options)
            && let Value::Text(base) = self.field(options, "base")
        {
            return self.mounted(package, 0, &base);
        }
        let wrapped = arguments.iter().rev().find_map(|argument| match argument {
            // An ORM over a database, or a stub by name.
            Value::Binding(binding) => Some(Value::Stub(binding.clone())),
            // A handler or a class wrapped for tracing.
            Value::Class(..) => Some(argument.clone()),
            Value::Object(object) => {
                let fields = &self.objects[*object].fields;
                ["fetch", "queue", "scheduled"].iter().any(|name| fields.contains_key(*name)).then(|| argument.clone())
            }
            Value::Function(_) if package == "hono/factory" => Some(argument.clone()),
            _ => None,
        });
        wrapped.unwrap_or_else(|| {
            let made = self.made_by(package);
            self.call_back(arguments, made)
        })
    }

    fn call_binding(&mut self, binding: String, name: &str, arguments: Vec<Value<'a>>) -> Value<'a> {
        self.reach_effect();
        if let Some(Provided::Objects(Some(class))) = self.env.get(&binding) {
            let object = self.exported(class);
            let forwards = name == "fetch" && arguments.iter().any(|argument| matches!(argument, Value::Request));
            // A request that the Worker made itself says nothing about the Worker's routes.
            let arguments = if name == "fetch" && !forwards { Vec::new() } else { arguments };
            let result = self.call_method(object, name, arguments);
            self.reach_effect();
            return result;
        }
        self.call_back(arguments, Value::Unknown);
        let document = self.document();
        self.calls.push((binding, name.to_owned(), document));
        if name == "fetch" { Value::Reply(document) } else { Value::Data(document, Vec::new()) }
    }

    fn cookie(&mut self, name: &str) -> Value<'a> {
        self.note(Fact::Entry(Part::Headers, "cookie".into(), Some(format!("{name}=example"))));
        Value::Unknown
    }

    fn fetch(&mut self, url: &Value) -> Value<'a> {
        self.reach_effect();
        let document = self.document();
        match host_of(url.interpolated()) {
            Some(host) => self.hosts.push((host, document)),
            None => drop(self.survey.unknown_fetches.insert(self.file.path(self.db).to_string())),
        }
        Value::Reply(document)
    }
}

fn is_request_path(value: &Value) -> bool {
    matches!(value, Value::Url) || value.interpolated() == PATH
}

fn call_on_path<'a>(path: Value<'a>, name: &str, argument: Value<'a>) -> Value<'a> {
    let route = match (name, &argument) {
        ("match", Value::Pattern(route)) => route.clone(),
        ("startsWith", Value::Text(prefix)) if prefix.ends_with('/') => format!("{prefix}:id"),
        ("startsWith" | "endsWith" | "includes", Value::Text(part)) if part.starts_with('/') => part.clone(),
        ("split", _) if !matches!(path, Value::Url) => return Value::Segments(0),
        ("toLowerCase" | "replace", _) => return path,
        _ => return Value::Unknown,
    };
    Value::holds([Fact::Path(route)])
}
