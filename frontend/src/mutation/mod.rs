//! Whether anything in a spec's files may change a module's object or a built-in.
//!
//! Lowered code cannot, but other code in those files can, at load or between calls. So references are followed
//! through variables, members, calls and imports, each with how many members deep it is into the object in question.

mod flows;

use eutaxy_ir::Span;
use rustc_hash::{FxHashMap, FxHashSet};
use swc_core::common::SyntaxContext;
use swc_core::ecma::ast::Id;

pub use flows::Flows;
use flows::{Holder, Route, Use};

use crate::database::{Db, File, imported_files, syntax};
use crate::names::{Item, Meaning, Space, lookup};

/// Wrappers around a reference are counted up to here; more are taken for any number.
const MAX_WRAPPERS: u32 = 4;

/// Built-ins whose prototypes give meaning to plain syntax and to every method call.
const EVER_PRESENT: &[&str] = &["Array", "Function", "Map", "Object", "RegExp", "Set", "String"];

/// A holder after imports are followed. Globals belong to no file.
type Node = (Option<File>, Holder);

#[derive(Default, PartialEq)]
pub struct Graph {
    uses: FxHashMap<Node, Vec<(Route, Step)>>,
    patches: Vec<Span>,
}

#[derive(PartialEq)]
enum Step {
    To(Node),
    Written(Span),
    Escapes(Span),
}

pub enum Change {
    Written(Span),
    Escapes(Span),
}

#[salsa::tracked]
pub fn graph(db: &dyn Db, root: File) -> Graph {
    let mut graph = Graph::default();
    for &file in imported_files(db, root) {
        let flows = &syntax(db, file).flows;
        graph.patches.extend_from_slice(&flows.patches);
        for (holder, uses) in &flows.uses {
            let steps: Vec<_> = uses.iter().filter_map(|(route, used)| Some((*route, step(db, file, used)?))).collect();
            graph.uses.entry(node(db, file, holder)).or_default().extend(steps);
            // Each export is a member of a namespace that is imported whole.
            if let Holder::Variable(id) = holder
                && let Some(Meaning::Namespace(source)) = meaning(db, file, id)
            {
                for &exporter in imported_files(db, *source) {
                    for name in syntax(db, exporter).values.keys() {
                        let to_namespace = (Route { members: 0, wrappers: 1 }, Step::To(node(db, file, holder)));
                        let export = item_node(db, &Item { file: exporter, name: name.clone() });
                        graph.uses.entry(export).or_default().push(to_namespace);
                    }
                }
            }
        }
    }
    graph
}

fn meaning<'db>(db: &'db dyn Db, file: File, (name, scope): &Id) -> Option<&'db Meaning> {
    let is_outer = syntax(db, file).outer_scopes.contains(scope) || *scope == SyntaxContext::empty();
    is_outer.then(|| lookup(db, file, name.to_string(), Space::Value).as_ref())?
}

fn item_id(db: &dyn Db, item: &Item) -> Id {
    (item.name.as_str().into(), syntax(db, item.file).outer_scopes[1])
}

fn item_node(db: &dyn Db, item: &Item) -> Node {
    (Some(item.file), Holder::Variable(item_id(db, item)))
}

fn node(db: &dyn Db, file: File, holder: &Holder) -> Node {
    let mut holder = holder.clone();
    let (Holder::Variable(id) | Holder::Parameter(id, _) | Holder::Result(id)) = &mut holder else {
        return (None, holder);
    };
    let Some(Meaning::Item(item)) = meaning(db, file, id) else { return (Some(file), holder) };
    *id = item_id(db, item);
    (Some(item.file), holder)
}

fn step(db: &dyn Db, file: File, used: &Use) -> Option<Step> {
    Some(match used {
        Use::Written(at) => Step::Written(at.clone()),
        Use::Escapes(at) => Step::Escapes(at.clone()),
        Use::FlowsTo(holder, at) => match node(db, file, holder) {
            (Some(home), Holder::Parameter(function, position)) => {
                match syntax(db, home).flows.functions.get(&function) {
                    // What is left over may fall to a rest parameter.
                    Some(count) => {
                        Step::To((Some(home), Holder::Parameter(function, position.min(count.checked_sub(1)?))))
                    }
                    None if matches!(meaning(db, home, &function), Some(Meaning::SpecLibrary(_))) => return None,
                    None => Step::Escapes(at.clone()),
                }
            }
            other => Step::To(other),
        },
    })
}

impl Graph {
    /// `height` is how many levels of objects the constant has: past that, members are primitives.
    pub fn change_to_constant(&self, db: &dyn Db, item: &Item, height: usize) -> Option<Change> {
        self.change(item_node(db, item), height as u32)
    }

    pub fn patch_of_builtin(&self, name: &str) -> Option<Span> {
        match self.change((None, Holder::Global(name.into())), 2) {
            Some(Change::Written(at)) => Some(at),
            _ => None,
        }
    }

    /// A patch that changes the meaning of code that names no built-in.
    pub fn patch_of_prototypes(&self) -> Option<Span> {
        self.patches.first().cloned().or_else(|| EVER_PRESENT.iter().find_map(|name| self.patch_of_builtin(name)))
    }

    /// The first write in file order, or failing that the first escape.
    fn change(&self, start: Node, height: u32) -> Option<Change> {
        let mut pending = vec![(&start, Route::default())];
        let mut seen = FxHashSet::from_iter(pending.clone());
        let (mut writes, mut escapes) = (Vec::new(), Vec::new());
        while let Some((node, held)) = pending.pop() {
            for (route, step) in self.uses.get(node).into_iter().flatten() {
                let reached = held.then(*route);
                match step {
                    _ if reached.members >= height => {}
                    Step::To(next) => {
                        let least = reached.wrappers.min(MAX_WRAPPERS);
                        let most = if held.wrappers == MAX_WRAPPERS { MAX_WRAPPERS } else { least };
                        let states = (least..=most).map(|wrappers| (next, Route { wrappers, ..reached }));
                        pending.extend(states.filter(|state| seen.insert(*state)));
                    }
                    Step::Written(at) if reached.wrappers == 0 => writes.push(at),
                    Step::Written(_) => {}
                    Step::Escapes(at) => escapes.push(at),
                }
            }
        }
        let first = |spans: Vec<&Span>| spans.into_iter().min_by_key(|span| (&span.file, span.start)).cloned();
        first(writes).map(Change::Written).or_else(|| first(escapes).map(Change::Escapes))
    }
}
