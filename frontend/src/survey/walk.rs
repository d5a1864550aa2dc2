//! The walk's state, and the entry points that it starts from.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};
use swc_core::common::Span;
use swc_core::ecma::ast::Id;

use super::objects::Object;
use super::routes::Routes;
use super::shape::{Shape, Step};
use super::value::{Closure, Fact, Value};
use super::{Agent, Environment, Method, Provided, Survey};
use crate::ast::plain_name;
use crate::database::{Db, File, Target, syntax};
use crate::names::{Item, Space, lookup_export};

/// Calls are followed anew at each site, so each entry point gets a limited number of steps.
const STEPS_PER_ENTRY: usize = 50_000;
const MAX_DEPTH: usize = 150;
const HANDLERS: [&str; 7] = ["fetch", "queue", "scheduled", "email", "tail", "trace", "test"];

pub struct Walk<'a> {
    pub db: &'a dyn Db,
    pub env: &'a Environment,
    main: File,
    pub file: File,
    pub this: Option<usize>,
    /// One slot for each variable, shared by every call: close enough, and closures need nothing more.
    pub locals: FxHashMap<(File, Id), Value<'a>>,
    pub items: FxHashMap<Item, Value<'a>>,
    pub objects: Vec<Object<'a>>,
    /// The exported classes that have been instantiated.
    instances: FxHashMap<String, Value<'a>>,
    pub documents: Vec<Shape>,
    pub facts: Vec<Fact>,
    pub returned: Value<'a>,
    pub routes: Routes<'a>,
    pub closures: Vec<Closure<'a>>,
    pub entered: FxHashSet<(File, Span)>,
    pub active: Vec<(File, Span)>,
    pub packages: usize,
    /// The documents that hold each host's replies, and each binding's results by method.
    pub hosts: Vec<(String, usize)>,
    pub calls: Vec<(String, String, usize)>,
    pub survey: Survey,
    steps: usize,
    depth: usize,
}

/// The document that stands for the batch given to `queue()`.
pub const BATCH: usize = 0;

pub fn message_path() -> [Step; 3] {
    [Some("messages".into()), None, Some("body".into())]
}

/// `main` and what it imports for more than types.
pub fn running_files(db: &dyn Db, main: File) -> Vec<File> {
    let mut files = IndexSet::from([main]);
    let mut next = 0;
    while let Some(&file) = files.get_index(next) {
        for (specifier, _) in syntax(db, file).specifiers.iter().filter(|(_, (_, runs))| *runs) {
            if let Some(Target::File(imported)) = file.imports(db).get(specifier) {
                files.insert(*imported);
            }
        }
        next += 1;
    }
    files.into_iter().collect()
}

impl<'a> Walk<'a> {
    pub fn new(db: &'a dyn Db, main: File, env: &'a Environment) -> Self {
        Walk {
            db,
            env,
            main,
            file: main,
            this: None,
            locals: FxHashMap::default(),
            items: FxHashMap::default(),
            objects: Vec::new(),
            instances: FxHashMap::default(),
            documents: vec![Shape::Unknown],
            facts: Vec::new(),
            returned: Value::Unknown,
            routes: Routes::default(),
            closures: Vec::new(),
            entered: FxHashSet::default(),
            active: Vec::new(),
            packages: 0,
            hosts: Vec::new(),
            calls: Vec::new(),
            survey: Survey::default(),
            steps: 0,
            depth: 0,
        }
    }

    pub fn survey(mut self, files: &[File]) -> Survey {
        let mut top_level = Vec::new();
        for &file in files.iter().rev() {
            let syntax = syntax(self.db, file);
            for name in syntax.values.keys() {
                top_level.push(self.afresh(|walk| walk.item(Item { file, name: name.clone() })));
            }
            self.file = file;
            for statement in &syntax.statements {
                self.afresh(|walk| walk.statement(statement));
            }
        }
        self.survey_handlers();
        self.survey_agents();
        self.survey_entrypoints();

        // What no handler was seen to reach, such as an alarm or a Workflow, may still fetch.
        for value in top_level.into_iter().filter(|value| matches!(value, Value::Class(..))) {
            self.afresh(|walk| walk.construct(value, Vec::new()));
        }
        let mut next = 0;
        while let Some(closure) = self.closures.get(next).cloned() {
            if !self.entered.contains(&(closure.file, closure.function.span)) {
                self.afresh(|walk| walk.enter(&closure, Vec::new()));
            }
            next += 1;
        }
        self.finish()
    }

    fn survey_handlers(&mut self) {
        let default = self.exported("default");
        if let Value::Object(object) = default {
            let fields = self.objects[object].fields.keys();
            let handlers: Vec<_> = fields.filter(|name| HANDLERS.contains(&name.as_str())).cloned().collect();
            self.survey.handlers = Some(handlers).filter(|_| !self.objects[object].has_unseen_fields);
        }
        self.serve_registered_routes();
        self.afresh(|walk| {
            walk.routes.serving = true;
            walk.call_method(default.clone(), "fetch", vec![Value::Request, Value::Env]);
        });
        self.afresh(|walk| walk.call_method(default, "queue", vec![Value::Data(BATCH, Vec::new()), Value::Env]));
    }

    fn survey_agents(&mut self) {
        for (binding, provided) in self.env {
            let Provided::Objects(Some(class)) = provided else { continue };
            let Value::Object(agent) = self.exported(class) else { continue };
            let base = self.objects[agent].base.as_ref();
            if !base.is_some_and(|(package, name)| package.starts_with("agents") || name.ends_with("Agent")) {
                continue;
            }
            let message = self.objects[agent].fields.contains_key("onMessage").then(|| {
                let document = self.document();
                let arguments = vec![Value::Unknown, Value::Unparsed(document)];
                self.afresh(|walk| walk.call_method(Value::Object(agent), "onMessage", arguments));
                self.documents[document].clone()
            });
            let names = self.objects[agent].decorated.clone();
            let callable = names.into_iter().filter_map(|name| self.method(agent, None, name)).collect();
            self.survey.agents.push(Agent { binding: binding.clone(), message, callable });
        }
    }

    fn survey_entrypoints(&mut self) {
        for export in syntax(self.db, self.main).exports.keys() {
            let Value::Object(object) = self.exported(export) else { continue };
            if self.objects[object].base.as_ref().is_some_and(|(_, name)| name == "WorkerEntrypoint") {
                let entrypoint = Some(export.clone()).filter(|export| export != "default");
                for name in self.objects[object].public.clone().into_iter().filter(|name| !HANDLERS.contains(&&**name))
                {
                    let method = self.method(object, entrypoint.clone(), name);
                    self.survey.methods.extend(method);
                }
            }
        }
    }

    fn method(&mut self, object: usize, entrypoint: Option<String>, name: String) -> Option<Method> {
        let Value::Function(closure) = self.objects[object].fields.get(&name)?.clone() else { return None };
        let names = closure.function.parameters.iter().map(|parameter| plain_name(parameter).unwrap_or("value"));
        let documents: Vec<_> = names.map(|name| (name.to_owned(), self.document())).collect();
        let arguments = documents.iter().map(|(_, document)| Value::Data(*document, Vec::new())).collect();
        self.afresh(|walk| walk.enter(&closure, arguments));
        let parameters =
            documents.into_iter().map(|(name, document)| (name, self.documents[document].clone())).collect();
        Some(Method { entrypoint, name, parameters })
    }

    /// An export of the main module. A class is instantiated, once, as the platform would.
    pub fn exported(&mut self, name: &str) -> Value<'a> {
        if let Some(instance) = self.instances.get(name) {
            return instance.clone();
        }
        // The constructor may call the object's own namespace.
        self.instances.insert(name.to_owned(), Value::Unknown);
        let value = match self.meaning(lookup_export(self.db, self.main, name.to_owned(), Space::Value)) {
            class @ Value::Class(..) => self.construct(class, vec![Value::Unknown, Value::Env]),
            other => other,
        };
        self.instances.insert(name.to_owned(), value.clone());
        value
    }

    fn finish(mut self) -> Survey {
        let batch = &self.documents[BATCH];
        self.survey.message = batch.get(&message_path()).cloned().unwrap_or_default();
        if let Some(Shape::Literal(eutaxy_ir::Literal::String(queue))) = batch.get(&[Some("queue".into())]) {
            self.survey.queue = Some(queue.to_string());
        }
        self.survey.routes = self.routes.finish(&self.documents);
        for (host, document) in self.hosts {
            self.survey.hosts.entry(host).or_default().learn(self.documents[document].clone());
        }
        for (binding, method, document) in self.calls {
            let methods = self.survey.calls.entry(binding).or_default();
            methods.entry(method).or_default().learn(self.documents[document].clone());
        }
        self.survey
    }

    /// Runs `entry` as a new event, of which nothing is known yet.
    pub fn afresh<T>(&mut self, entry: impl FnOnce(&mut Self) -> T) -> T {
        self.steps = 0;
        let result = entry(self);
        self.steps = 0;
        self.facts.clear();
        self.routes.serving = false;
        result
    }

    /// One step of the walk, or the default once it has gone too deep or too far.
    pub fn step<T: Default>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.steps += 1;
        if self.steps > STEPS_PER_ENTRY || self.depth > MAX_DEPTH {
            return T::default();
        }
        self.depth += 1;
        let result = work(self);
        self.depth -= 1;
        result
    }

    pub fn document(&mut self) -> usize {
        self.documents.push(Shape::Unknown);
        self.documents.len() - 1
    }

    /// Notes that `value` has this shape, if it is part of a document.
    pub fn learn(&mut self, value: &Value, shape: Shape) {
        if let Value::Data(document, path) = value {
            self.documents[*document].learn(shape.at(path));
        }
    }
}
