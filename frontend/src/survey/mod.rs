//! What a Worker's source says about how to drive it: its handlers, routes, message shapes and hosts.
//!
//! The code is walked, never run. The walk follows calls with symbolic values ("the request", "a field of its
//! body"), takes both sides of every branch, and notes the conditions under which it reaches a binding or a
//! `fetch`. All that it finds is a guess for a person to review; no verdict rests on it.

mod calls;
mod expressions;
mod objects;
mod paths;
mod routes;
mod schemas;
mod shape;
mod statements;
mod value;
mod walk;

use eutaxy_ir::Diagnostic;
use indexmap::{IndexMap, IndexSet};

pub use expressions::stand_in;
pub use shape::Shape;

use crate::database::syntax;
use crate::{Frontend, Project, STACK_BYTES, unreadable};

/// What the configuration puts on `env`, by name.
pub type Environment = IndexMap<String, Provided>;

#[derive(Clone, Debug, PartialEq)]
pub enum Provided {
    /// With its value, if that is text.
    Variable(Option<String>),
    /// A Durable Object namespace, with the exported class if it is this Worker's own.
    Objects(Option<String>),
    Resource,
}

#[derive(Debug, Default)]
pub struct Survey {
    /// The methods of the default export. `None` if a package builds it, so that they cannot be seen.
    pub handlers: Option<Vec<String>>,
    /// The requests that reach a binding or an outside host, in source order.
    pub routes: Vec<Route>,
    /// The body of a queue message.
    pub message: Shape,
    /// The queue that the handler singles out by name, if it does.
    pub queue: Option<String>,
    pub agents: Vec<Agent>,
    pub methods: Vec<Method>,
    /// Each host that is fetched (`*.suffix` where a subdomain is computed), with the shape of its replies.
    pub hosts: IndexMap<String, Shape>,
    /// The files in which a `fetch` has a URL that could not be worked out.
    pub unknown_fetches: IndexSet<String>,
    /// By binding, the methods that are called on it, with the shapes of their results.
    pub calls: IndexMap<String, IndexMap<String, Shape>>,
    /// Names read from `env` that the configuration lacks. The walk takes each to hold its [`stand_in`].
    pub missing_variables: IndexSet<String>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Route {
    pub method: Option<String>,
    /// With `:name` for each segment that varies.
    pub path: Option<String>,
    /// The names that are read, with the value that the code compares each to.
    pub headers: IndexMap<String, Option<String>>,
    pub query: IndexMap<String, Option<String>>,
    pub form: IndexMap<String, Option<String>>,
    pub body: Option<Shape>,
}

/// A class of the `agents` SDK.
#[derive(Debug)]
pub struct Agent {
    pub binding: String,
    /// What `onMessage` takes, if the class has one.
    pub message: Option<Shape>,
    /// Its `@callable` methods.
    pub callable: Vec<Method>,
}

/// A method that is called over RPC.
#[derive(Debug)]
pub struct Method {
    /// The exported class, unless it is the default export.
    pub entrypoint: Option<String>,
    pub name: String,
    pub parameters: Vec<(String, Shape)>,
}

impl Frontend {
    /// Reads the Worker whose main module is `path`. Fails if that is missing, or if a module does not parse.
    pub fn survey(&mut self, project: &dyn Project, path: &str, env: &Environment) -> Result<Survey, Diagnostic> {
        stacker::grow(STACK_BYTES, || {
            let main = self.database.load(project, path).map_err(|reason| unreadable(path, reason))?;
            let db = &self.database;
            let files = walk::running_files(db, main);
            match files.iter().find_map(|file| syntax(db, *file).errors.first()) {
                Some(error) => Err(error.clone()),
                None => Ok(walk::Walk::new(db, main, env).survey(&files)),
            }
        })
    }
}
