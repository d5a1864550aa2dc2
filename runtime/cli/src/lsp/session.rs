//! What the server knows of the open documents and of the spec files that they bear on.
//!
//! A spec file is active, and so tested and proved, while it, its proof file or anything that it imports is open.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use eutaxy_ladder::{Cancellation, Ladder, Target, real_path};
use eutaxy_report::{Diagnostic, Place, SpecVerdict};
use indexmap::IndexSet;
use lsp_server::Notification;
use serde_json::{Value, json};

use super::deciders::{Deciders, News, Progress};
use super::{convert, document_path, send};
use crate::uri;

pub struct Session {
    ladder: Ladder,
    deciders: Deciders,
    /// Folders that are yet to be searched for spec files, and spec files whose imports are yet to be listed.
    unsearched: Vec<PathBuf>,
    unindexed: Vec<PathBuf>,
    documents: HashMap<PathBuf, Document>,
    specs: BTreeMap<PathBuf, Spec>,
    stale: IndexSet<PathBuf>,
    /// Files whose diagnostics may differ from those last sent, and those that must be sent either way.
    unpublished: BTreeSet<PathBuf>,
    published: HashMap<PathBuf, Vec<lsp_types::Diagnostic>>,
    hints_changed: bool,
}

struct Document {
    /// As the client spells it.
    uri: String,
    version: Option<i64>,
}

#[derive(Default)]
struct Spec {
    files: BTreeSet<PathBuf>,
    is_broken: bool,
    cancellation: Cancellation,
    diagnostics: Vec<Diagnostic>,
    properties: Vec<Property>,
}

pub struct Property {
    name: String,
    pub place: Place,
    pub verdict: Option<SpecVerdict>,
}

impl Session {
    pub fn new(roots: Vec<PathBuf>, deciders: Deciders) -> Self {
        Self {
            ladder: Ladder::default(),
            deciders,
            unsearched: roots,
            unindexed: Vec::new(),
            documents: HashMap::new(),
            specs: BTreeMap::new(),
            stale: IndexSet::new(),
            unpublished: BTreeSet::new(),
            published: HashMap::new(),
            hints_changed: false,
        }
    }

    pub fn set_text(&mut self, document: &Value, text: &str) -> Option<()> {
        let (path, uri) = (document_path(document)?, document["uri"].as_str()?.to_owned());
        let was_open =
            self.documents.insert(path.clone(), Document { uri, version: document["version"].as_i64() }).is_some();
        if is_proof_file(&path) {
            // Checking a proof runs code, so only the saved file counts.
            return (!was_open).then(|| self.touch(&path));
        }
        self.ladder.buffers.insert(path.clone(), text.trim_start_matches('\u{feff}').into());
        self.published.remove(&path);
        self.unpublished.insert(path.clone());
        self.touch(&path);
        Some(())
    }

    pub fn close(&mut self, path: &Path) {
        self.documents.remove(path);
        self.ladder.buffers.remove(path);
        self.touch(path);
    }

    /// An open source file's text comes from the editor, whatever happens on disk.
    pub fn touch_on_disk(&mut self, path: &Path) {
        if !self.ladder.buffers.contains_key(path) {
            self.touch(path);
        }
    }

    /// Cancels the work on each spec file that `path` may bear on, and queues it afresh, the nearest first.
    pub fn touch(&mut self, path: &Path) {
        let is_config = path.ends_with("tsconfig.json") || path.ends_with("package.json");
        let bears = |spec: &Spec| spec.files.contains(path) || spec.is_broken || is_config;
        let known = self.specs.iter().filter(|(_, spec)| bears(spec)).map(|(path, _)| path.clone());
        let beside = [path.to_owned(), path.with_extension("props.ts"), path.with_extension("ts")];
        let touched: Vec<_> = beside.into_iter().filter(|path| self.is_spec(path)).chain(known).collect();
        for spec in touched {
            self.specs.get(&spec).inspect(|spec| spec.cancellation.cancel());
            self.stale.insert(spec);
        }
    }

    pub fn cancel_all(&mut self) {
        self.stale.clear();
        self.specs.values().for_each(|spec| spec.cancellation.cancel());
    }

    /// Analyses one stale spec file, and starts deciding it. False if there was none.
    pub fn refresh_one(&mut self) -> bool {
        let Some(path) = self.stale.shift_remove_index(0) else { return false };
        self.mark_unpublished(&path);
        self.specs.remove(&path);
        let Some(target) = Target::of_spec(&path).filter(|_| self.is_spec(&path)) else { return true };
        let mut files = self.ladder.files_of(&path);
        files.extend([path.with_extension("lean"), real_path(&target.module)]);
        let mut spec = Spec { files: files.into_iter().collect(), ..Spec::default() };
        if spec.files.iter().any(|file| self.documents.contains_key(file)) {
            let analysis = self.ladder.analyse(&path.with_file_name(""), &[target]);
            spec.diagnostics = analysis.errors();
            spec.is_broken = !spec.diagnostics.is_empty();
            if !spec.is_broken {
                spec.diagnostics = analysis.hints();
                let property = |(name, place): (&str, _)| Property { name: name.to_owned(), place, verdict: None };
                spec.properties = analysis.property_places().map(property).collect();
                self.deciders.submit(path.clone(), analysis, spec.cancellation.clone());
            }
        }
        self.specs.insert(path.clone(), spec);
        self.mark_unpublished(&path);
        true
    }

    /// Takes one step towards knowing what every spec file imports. False if that is known.
    pub fn index_one(&mut self) -> bool {
        if self.documents.is_empty() {
            return false;
        }
        if let Some(root) = self.unsearched.pop() {
            self.unindexed
                .extend(Target::under(&root).unwrap_or_default().iter().map(|target| real_path(&target.spec)));
            return true;
        }
        let Some(path) = self.unindexed.pop() else { return false };
        if !self.specs.contains_key(&path) {
            self.stale.insert(path);
        }
        true
    }

    pub fn advance(&mut self, Progress { spec: path, cancellation, news }: Progress) {
        let Some(spec) = self.specs.get_mut(&path).filter(|_| !cancellation.is_cancelled()) else { return };
        match news {
            News::Verdict(verdict) => {
                let mut properties = spec.properties.iter_mut();
                if let Some(property) = properties.find(|property| property.name == verdict.property) {
                    property.verdict = Some(verdict);
                }
            }
            News::Finished(Ok(report)) => {
                spec.properties.retain(|property| property.verdict.is_some());
                spec.diagnostics = report.diagnostics;
            }
            News::Finished(Err(error)) => {
                let params = json!({ "type": lsp_types::MessageType::ERROR, "message": format!("eutaxy: {error:#}") });
                send(Notification::new("window/showMessage".into(), params));
            }
        }
        self.mark_unpublished(&path);
    }

    pub fn properties_in(&mut self, file: &Path) -> Vec<&Property> {
        if self.stale.contains(file) {
            self.stale.shift_insert(0, file.to_owned());
            self.refresh_one();
        }
        self.specs.values().flat_map(|spec| &spec.properties).filter(|property| property.place.path() == file).collect()
    }

    /// The parameters of each `publishDiagnostics` that is due.
    pub fn take_changed_diagnostics(&mut self) -> Vec<Value> {
        let mut notifications = Vec::new();
        for file in std::mem::take(&mut self.unpublished) {
            let diagnostics = self.diagnostics_in(&file);
            let document = self.documents.get(&file);
            if self
                .published
                .get(&file)
                .map_or(document.is_none() && diagnostics.is_empty(), |sent| *sent == diagnostics)
            {
                continue;
            }
            let uri = document.map_or_else(|| uri::of_path(&file), |document| document.uri.clone());
            let mut params = json!({ "uri": uri, "diagnostics": diagnostics });
            if let Some(version) = document.and_then(|document| document.version) {
                params["version"] = version.into();
            }
            notifications.push(params);
            self.published.insert(file, diagnostics);
        }
        notifications
    }

    pub fn take_hints_changed(&mut self) -> bool {
        std::mem::take(&mut self.hints_changed)
    }

    fn diagnostics_in(&self, file: &Path) -> Vec<lsp_types::Diagnostic> {
        // What a stale spec file says is of older text.
        let specs = self.specs.iter().filter(|(path, _)| !self.stale.contains(*path)).map(|(_, spec)| spec);
        let messages: IndexSet<_> =
            specs.clone().flat_map(|spec| &spec.diagnostics).filter(|it| it.place.path() == file).collect();
        let verdicts = specs.flat_map(|spec| &spec.properties).filter(|property| property.place.path() == file);
        let verdicts = verdicts.filter_map(|property| convert::verdict_diagnostic(property.verdict.as_ref()?));
        verdicts.chain(messages.into_iter().map(convert::diagnostic)).collect()
    }

    fn mark_unpublished(&mut self, spec: &Path) {
        let Some(spec) = self.specs.get(spec) else { return };
        let places = spec.diagnostics.iter().map(|it| &it.place).chain(spec.properties.iter().map(|it| &it.place));
        self.unpublished.extend(places.map(|place| place.path().to_owned()));
        self.hints_changed |= !spec.properties.is_empty();
    }

    fn is_spec(&self, path: &Path) -> bool {
        Target::of_spec(path).is_some() && (self.documents.contains_key(path) || path.is_file())
    }
}

fn is_proof_file(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "lean")
}
