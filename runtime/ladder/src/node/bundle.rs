//! Turns a spec file, what it imports and the runner into one script for Node.

use std::path::{Path, PathBuf};
use std::sync::Mutex;

use anyhow::{Context, Result};
use eutaxy_host::{files, js, process, tools};
use serde_json::{Value, json};
use tempfile::TempDir;

use super::esbuild::{Esbuild, Plugin};
use crate::lock;
use crate::workspace::{Import, Workspace, is_in_package};

/// The output has no `import` and awaits nothing at its top level, so it runs as a CommonJS script, which starts
/// sooner than a module does.
const FLAGS: [&str; 11] = [
    "--bundle",
    "--platform=node",
    "--format=esm",
    "--target=node20",
    "--banner:js=\"use strict\";",
    "--supported:import-meta=false",
    "--main-fields=module,main",
    "--loader:.txt=text",
    "--loader:.sql=text",
    "--loader:.html=text",
    "--log-level=silent",
];

const BUILT_IN_NAMESPACE: &str = "node-built-in";

pub struct Bundle {
    pub script: PathBuf,
    /// The script's hash, if it holds anything besides the files that the frontend listed.
    pub foreign_digest: Option<String>,
    _folder: TempDir,
}

/// Starts esbuild when it is first needed.
pub struct Bundler<'a> {
    workspace: &'a Workspace,
    esbuild: Mutex<Option<Esbuild>>,
}

impl<'a> Bundler<'a> {
    pub fn new(workspace: &'a Workspace) -> Self {
        Self { workspace, esbuild: Mutex::default() }
    }

    /// `files` are those that the frontend read, the spec file first. The inner error is a fault in the user's code.
    pub fn spec(&self, files: &[String]) -> Result<Result<Bundle, String>> {
        let (runner, spec) = (js::root()?.join("spec-runner/main.ts"), &files[0]);
        let entry = format!("import {{ serve }} from {};\nserve(() => import({}));\n", json!(runner), json!(spec));
        self.bundle(&entry, files)
    }

    /// One of Eutaxy's own scripts. `near` is a file of the project, whose esbuild is used.
    pub fn own_script(&self, name: &str, near: &str) -> Result<Bundle> {
        let entry = format!("import {};\n", json!(js::root()?.join(name)));
        self.bundle(&entry, &[near.to_owned()])?.map_err(anyhow::Error::msg)
    }

    fn bundle(&self, entry: &str, files: &[String]) -> Result<Result<Bundle, String>> {
        let first = Path::new(&files[0]);
        let url = format!("--define:import.meta.url={}", json!(format!("file://{}", first.display())));
        let flags: Vec<_> = FLAGS.map(str::to_owned).into_iter().chain([url]).collect();
        let mut imports = Imports { workspace: self.workspace, own: js::root()?, files, foreign: false };
        let built = {
            let mut slot = lock(&self.esbuild);
            let mut esbuild = match slot.take() {
                Some(esbuild) => esbuild,
                None => Esbuild::start(&tools::esbuild(&first.with_file_name(""))?)?,
            };
            let built = esbuild.build(entry, &flags, &mut imports)?;
            *slot = Some(esbuild);
            built
        };
        if let Some(error) = built["errors"].get(0) {
            return Ok(Err(self.describe(error)));
        }
        let text = built["outputFiles"][0]["contents"].as_str().context("esbuild wrote no bundle")?;
        let folder = process::scratch_dir()?;
        let script = folder.path().join("bundle.cjs");
        std::fs::write(&script, text).with_context(|| format!("cannot write {}", script.display()))?;
        Ok(Ok(Bundle { script, foreign_digest: imports.foreign.then(|| files::sha256_hex(text)), _folder: folder }))
    }

    fn describe(&self, error: &Value) -> String {
        let (text, location) = (error["text"].as_str().unwrap_or_default(), &error["location"]);
        match location["file"].as_str() {
            Some(file) => format!("{}:{}: {text}", self.workspace.name(&Path::new("/").join(file)), location["line"]),
            None => text.to_owned(),
        }
    }
}

struct Imports<'a> {
    workspace: &'a Workspace,
    /// The folder of Eutaxy's own TypeScript.
    own: PathBuf,
    files: &'a [String],
    foreign: bool,
}

impl Plugin for Imports<'_> {
    fn resolve(&mut self, request: &Value) -> Option<Value> {
        let (specifier, importer) = (request["path"].as_str()?, request["importer"].as_str()?);
        let own = |name: &str| Some(json!({ "id": 0, "path": self.own.join(name) }));
        match specifier {
            "eutaxy" => return own("index.ts"),
            "eutaxy/spec" | "eutaxy/cloudflare" | "eutaxy/aws" => return own(&format!("{}.ts", &specifier[7..])),
            "cloudflare:workers" => return own("spec-runner/cloudflare-workers.ts"),
            _ if request["namespace"] == BUILT_IN_NAMESPACE => return Some(json!({ "id": 0, "external": true })),
            _ if !importer.starts_with('/') => return Some(json!({ "id": 0, "path": specifier })),
            _ => {}
        }
        let is_ours = Path::new(importer).starts_with(&self.own);
        let is_users = !is_ours && !is_in_package(Path::new(importer));
        if !is_users && specifier.starts_with('.') {
            return None;
        }
        match self.workspace.import(importer, specifier) {
            Import::BuiltIn(_) if request["kind"] == "require-call" => None,
            Import::BuiltIn(name) => Some(json!({ "id": 0, "path": name, "namespace": BUILT_IN_NAMESPACE })),
            Import::Source(path) if is_users => {
                self.foreign |= !self.files.contains(&path);
                Some(json!({ "id": 0, "path": path }))
            }
            _ => {
                self.foreign = true;
                None
            }
        }
    }

    fn load(&mut self, request: &Value) -> Option<Value> {
        let path = request["path"].as_str()?;
        if request["namespace"] == BUILT_IN_NAMESPACE {
            return Some(json!({ "id": 0, "contents": format!("module.exports = require({});", json!(path)) }));
        }
        let text = self.workspace.text(self.files.iter().find(|file| *file == path)?).ok()?;
        let loader = match path.rsplit('.').next()?.to_ascii_lowercase().as_str() {
            "js" | "mjs" => "js",
            "json" => "json",
            "tsx" => "tsx",
            _ => "ts",
        };
        Some(json!({ "id": 0, "contents": &*text, "loader": loader, "resolveDir": Path::new(path).parent()? }))
    }
}
