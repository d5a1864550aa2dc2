//! Bundling by esbuild, with the settings that wrangler uses.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use eutaxy_frontend::reload::{self, Reloadable, make_reloadable};
use indexmap::{IndexMap, IndexSet};
use serde::{Deserialize, Serialize};

use crate::tools::{self, Tool};
use crate::wrangler::{RuleKind, WranglerConfig};
use crate::{cache, js, process};

const ESBUILD_LIMIT: Duration = Duration::from_secs(300);
const WORKER_CONDITIONS: &str = "--conditions=workerd,worker,browser";
/// Libraries smaller than this, all together, cost too little to be worth sharing between runs.
const SHARED_FROM_BYTES: u64 = 24_000;
/// The modules that can also be imported without `node:`.
const NODE_MODULES: &str = "assert async_hooks buffer child_process cluster console constants crypto dgram \
    diagnostics_channel dns domain events fs http http2 https inspector module net os path perf_hooks process punycode \
    querystring readline repl stream string_decoder sys timers tls trace_events tty url util v8 vm wasi worker_threads zlib";

pub(super) struct Bundler {
    esbuild: Tool,
    folder: PathBuf,
}

/// Serialises to the `Script` of `runtime/js/src/kernel/server.ts`.
#[derive(Serialize)]
pub(super) struct Bundle {
    pub name: String,
    pub code: String,
    /// The files in the bundler's folder that it imports as text, data or wasm.
    #[serde(skip)]
    pub assets: Vec<(String, RuleKind)>,
    #[serde(skip)]
    pub source_map: PathBuf,
    /// For each of its lines, the line that the source map knows it by.
    #[serde(skip)]
    pub lines: Vec<Option<u32>>,
    /// It imports `eutaxy/aws`.
    #[serde(skip)]
    pub uses_aws: bool,
}

#[derive(Deserialize)]
struct Metafile {
    inputs: HashMap<String, Input>,
    outputs: IndexMap<String, Output>,
}

#[derive(Deserialize)]
struct Input {
    imports: Vec<Import>,
}

#[derive(Deserialize)]
struct Output {
    imports: Vec<Import>,
    inputs: IndexMap<String, Contribution>,
}

#[derive(Deserialize)]
struct Import {
    path: String,
    #[serde(default)]
    external: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Contribution {
    bytes_in_output: u64,
}

impl Bundler {
    pub(super) fn new(project: &Path, folder: &Path) -> Result<Bundler> {
        Ok(Bundler { esbuild: tools::esbuild(project)?, folder: folder.to_owned() })
    }

    /// One of Eutaxy's own entry points, bundled once for each version of the sources.
    pub(super) fn own(&self, entry: &str) -> Result<PathBuf> {
        let root = js::root()?;
        let version = root.file_name().context("the sources have no folder")?.display();
        let name = format!("modules/{version}-{}-{}", self.esbuild.version, entry.replace('/', "-"));
        let folder = cache::ensure(name, |staging| {
            let mut command = self.command(&root);
            command.arg(root.join(entry)).arg(format!("--outfile={}", staging.join("bundle.mjs").display()));
            run(&mut command, "").with_context(|| format!("cannot bundle Eutaxy's own {entry}"))
        })?;
        Ok(folder.join("bundle.mjs"))
    }

    pub(super) fn scenario(&self, scenario: &Path) -> Result<Bundle> {
        let mut command = self.user_command(&scenario.with_file_name(""))?;
        command.arg(WORKER_CONDITIONS);
        // A scenario may import its Worker's modules for their constants, and those may import files.
        command.args([".txt", ".html", ".sql"].map(|extension| format!("--loader:{extension}=text")));
        command.args([".wasm", ".bin"].map(|extension| format!("--loader:{extension}=empty")));
        let bundle = self.bundle("scenario", command, scenario, &[], &IndexMap::new(), false);
        bundle.with_context(|| format!("cannot bundle {}", scenario.display()))
    }

    pub(super) fn worker(
        &self,
        name: &str,
        entry: &Path,
        config: &WranglerConfig,
        specs: &[PathBuf],
    ) -> Result<Bundle> {
        let mut command = self.user_command(config.directory())?;
        command.arg(WORKER_CONDITIONS);
        let mut defines = IndexMap::from(
            ["process.env.NODE_ENV", "global.process.env.NODE_ENV", "globalThis.process.env.NODE_ENV"]
                .map(|key| (key, "\"production\"")),
        );
        defines.extend(config.define.iter().map(|(key, value)| (key.as_str(), value.as_str())));
        command.args(defines.iter().map(|(key, value)| format!("--define:{key}={value}")));
        command.args(config.alias.iter().map(|(name, target)| format!("--alias:{name}={target}")));
        command.args(config.tsconfig.iter().map(|path| format!("--tsconfig={}", path.display())));
        let assets = asset_kinds(config);
        command.args(assets.keys().map(|extension| format!("--loader:{extension}=copy")));
        // A core that is observed has to be evaluated afresh, wherever it lives.
        let may_share = specs.iter().all(|module| package_of(&module.to_string_lossy()).is_none());
        let bundle = self.bundle(name, command, entry, specs, &assets, may_share);
        bundle.with_context(|| format!("cannot bundle {}", entry.display()))
    }

    /// A Lambda function. The executor stands in for the SDK's HTTP layer, so that is left out.
    pub(super) fn function(&self, entry: &Path, specs: &[PathBuf]) -> Result<Bundle> {
        let mut command = self.user_command(&entry.with_file_name(""))?;
        command.args(["--platform=node", "--main-fields=module,main", "--conditions=module"]);
        command.args(["--external:@smithy/node-http-handler", "--external:@aws-sdk/node-http-handler"]);
        let bundle = self.bundle("function", command, entry, specs, &IndexMap::new(), true);
        bundle.with_context(|| format!("cannot bundle {}", entry.display()))
    }

    fn command(&self, directory: &Path) -> Command {
        let mut command = Command::new(&self.esbuild.path);
        command.current_dir(directory).args(["--bundle", "--format=esm", "--target=es2024", "--log-level=error"]);
        command.args(["--color=false", "--external:node:*", "--external:cloudflare:*"]);
        command
    }

    fn user_command(&self, directory: &Path) -> Result<Command> {
        let mut command = self.command(directory);
        command.args(["--keep-names", "--legal-comments=none", "--loader:.js=jsx"]);
        // `import()` becomes `require`, which the executor can answer.
        command.args([
            "--supported:dynamic-import=false",
            "--supported:import-meta=false",
            "--supported:hashbang=false",
        ]);
        command.args(NODE_MODULES.split_whitespace().map(|name| format!("--external:{name}")));
        let root = js::root()?;
        for (name, file) in
            [("eutaxy", "index"), ("eutaxy/cloudflare", "cloudflare"), ("eutaxy/aws", "aws"), ("eutaxy/spec", "spec")]
        {
            command.arg(format!("--alias:{name}={}.ts", root.join(file).display()));
        }
        Ok(command)
    }

    fn bundle(
        &self,
        name: &str,
        mut command: Command,
        entry: &Path,
        specs: &[PathBuf],
        asset_kinds: &IndexMap<String, RuleKind>,
        may_share: bool,
    ) -> Result<Bundle> {
        let namespaces = specs.iter().enumerate().map(|(index, module)| (format!("spec{index}"), module.as_path()));
        let mut source = String::new();
        for (namespace, module) in [("entry".to_owned(), entry)].into_iter().chain(namespaces) {
            source += &format!("export * as {namespace} from {};\n", serde_json::to_string(module)?);
        }
        let raw = self.folder.join(format!("{name}.raw.js"));
        let metafile = self.folder.join(format!("{name}.meta.json"));
        command.arg(format!("--outfile={}", raw.display())).arg(format!("--metafile={}", metafile.display()));
        command.args(["--sourcemap=external", "--sources-content=false", "--asset-names=asset-[hash]"]);
        run(&mut command, &source)?;

        let metafile: Metafile = serde_json::from_slice(&fs::read(metafile)?)?;
        let output = metafile.outputs.iter().find(|(path, _)| path.ends_with(".raw.js"));
        let (_, output) = output.context("esbuild wrote no bundle")?;
        let mut imports: IndexSet<String> = IndexSet::new();
        let mut assets = Vec::new();
        for import in &output.imports {
            let file = import.path.rsplit('/').next().unwrap_or_default().trim_end_matches("?module");
            let kind = asset_kinds.iter().find(|(extension, _)| !import.external && file.ends_with(*extension));
            if imports.insert(if kind.is_some() { format!("./{file}") } else { import.path.clone() }) {
                assets.extend(kind.map(|(_, &kind)| (file.to_owned(), kind)));
            }
        }
        let reloadable = make_reloadable(&reload::Bundle {
            code: &fs::read_to_string(&raw)?,
            imports: &Vec::from_iter(imports),
            is_library: &|path| metafile.inputs.contains_key(path).then(|| package_of(path).is_some()),
            packages: &if may_share { shareable_packages(&metafile, output) } else { Vec::new() },
        });
        let reloadable = reloadable.map_err(|message| anyhow!("cannot read esbuild's output: {message}"))?;
        let Reloadable { code, lines } = reloadable;
        let uses_aws = metafile.inputs.keys().any(|path| path.ends_with("/api/aws/drives.ts"));
        Ok(Bundle {
            name: format!("{name}.js"),
            code,
            assets,
            source_map: raw.with_extension("js.map"),
            lines,
            uses_aws,
        })
    }
}

fn run(command: &mut Command, input: &str) -> Result<()> {
    let output = process::run(command, input.as_bytes(), ESBUILD_LIMIT)?;
    if !output.success() {
        bail!("{}", if output.status.is_some() { output.stderr.trim() } else { "esbuild did not finish" });
    }
    Ok(())
}

/// By extension, which is all of a glob that esbuild can be told.
fn asset_kinds(config: &WranglerConfig) -> IndexMap<String, RuleKind> {
    let mut kinds = IndexMap::new();
    for rule in
        config.rules.iter().filter(|rule| matches!(rule.kind, RuleKind::Text | RuleKind::Data | RuleKind::CompiledWasm))
    {
        for (_, extensions) in rule.globs.iter().filter_map(|glob| glob.trim_end_matches("?module").rsplit_once('.')) {
            for extension in extensions.trim_matches(['{', '}']).split(',') {
                kinds.entry(format!(".{extension}")).or_insert(rule.kind);
            }
        }
    }
    kinds
}

/// The package that holds a file, if one does.
pub(super) fn package_of(path: &str) -> Option<&str> {
    let (_, inside) = path.rsplit_once("node_modules/")?;
    let end = inside.match_indices('/').nth(usize::from(inside.starts_with('@')))?.0;
    Some(&inside[..end])
}

/// None, if they are light, or if one of them imports the user's own code.
fn shareable_packages(metafile: &Metafile, output: &Output) -> Vec<String> {
    let mut packages = IndexSet::new();
    let mut bytes = 0;
    for (path, contribution) in output.inputs.iter().filter(|(_, it)| it.bytes_in_output > 0) {
        let Some(package) = package_of(path) else { continue };
        let mut imports = metafile.inputs.get(path).into_iter().flat_map(|input| &input.imports);
        if imports.any(|import| !import.external && package_of(&import.path).is_none()) {
            return Vec::new();
        }
        packages.insert(package.to_owned());
        bytes += contribution.bytes_in_output;
    }
    packages.sort();
    if bytes < SHARED_FROM_BYTES { Vec::new() } else { packages.into_iter().collect() }
}
