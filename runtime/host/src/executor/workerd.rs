//! The config under which workerd runs the executor. It has one socket, and no way out to any network.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexSet;

use super::bundle::{Bundle, Bundler};
use super::process::Launch;
use crate::wrangler::{RuleKind, WranglerConfig};
use crate::{files, tools};

const MAIN: &str = "import { serve } from './executor.js';
import sqlite from './sqlite.wasm';
export default serve(sqlite);
";
const OWN_MODULES: [(&str, &str); 3] = [("main.js", "esModule"), ("executor.js", "esModule"), ("sqlite.wasm", "wasm")];
/// For a config that names no date.
const DEFAULT_DATE: &str = "2026-01-01";
/// The executor needs `AsyncLocalStorage`, and compiles a little wasm as it starts.
const NEEDED_FLAGS: [&str; 2] = ["nodejs_compat", "allow_eval_during_startup"];
const CLASHING_FLAGS: [&str; 3] = ["no_nodejs_compat", "disallow_eval_during_startup", "nodejs_als"];

pub(super) struct Workerd {
    project: PathBuf,
    folder: PathBuf,
}

impl Workerd {
    pub(super) fn new(project: &Path, folder: &Path, bundler: &Bundler) -> Result<Workerd> {
        fs::write(folder.join("main.js"), MAIN)?;
        symlink(bundler.own("workers/main.ts")?, folder.join("executor.js"))?;
        symlink(tools::sqlite_wasm()?.join("dist/sqlite3.wasm"), folder.join("sqlite.wasm"))?;
        Ok(Workerd { project: project.to_owned(), folder: folder.to_owned() })
    }

    /// Equal settings and assets give equal launches. Callees share the isolate, and so the settings, of `config`.
    pub(super) fn launch(&self, config: Option<&WranglerConfig>, workers: &[Bundle]) -> Result<Launch> {
        let assets = workers.iter().flat_map(|worker| &worker.assets);
        let assets = assets.map(|(file, kind)| (file.as_str(), module_field(*kind)));
        let modules = OWN_MODULES.into_iter().chain(assets);
        let modules: IndexSet<String> =
            modules.map(|(file, field)| format!("(name = {0}, {field} = embed {0})", text(file))).collect();
        let flags = config.iter().flat_map(|config| &config.compatibility_flags).map(String::as_str);
        let flags = flags.filter(|flag| !CLASHING_FLAGS.contains(flag));
        let flags: IndexSet<String> = flags.chain(NEEDED_FLAGS).map(text).collect();
        let date = config.and_then(|config| config.compatibility_date.as_deref()).unwrap_or(DEFAULT_DATE);
        let workerd = tools::workerd(&self.project, Some(date))?;
        // workerd refuses a date that it has not reached, so, as wrangler does, it gets its own.
        let released = workerd.version.split('.').nth(1).filter(|digits| digits.len() == 8 && digits.is_ascii());
        let released = released.map(|digits| format!("{}-{}-{}", &digits[..4], &digits[4..6], &digits[6..]));
        let date = released.as_deref().map_or(date, |released| date.min(released));
        let contents = format!(
            r#"using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [
    (name = "executor", worker = (
      modules = [{}],
      compatibilityDate = {},
      compatibilityFlags = [{}],
      bindings = [(name = "UNSAFE", unsafeEval = void)],
      globalOutbound = "internet",
    )),
    (name = "internet", network = (allow = [])),
  ],
  sockets = [(name = "host", http = (), service = "executor")],
);
"#,
            Vec::from_iter(modules).join(", "),
            text(date),
            Vec::from_iter(flags).join(", "),
        );
        let path = self.folder.join(format!("{}.capnp", &files::sha256_hex(&contents)[..16]));
        if !path.exists() {
            fs::write(&path, contents)?;
        }
        let arguments = ["serve".into(), path.into(), "--experimental".into(), "--socket-fd".into(), "host=0".into()];
        Ok(Launch { program: workerd.path, arguments: arguments.into() })
    }
}

fn module_field(kind: RuleKind) -> &'static str {
    match kind {
        RuleKind::CompiledWasm => "wasm",
        RuleKind::Data => "data",
        _ => "text",
    }
}

/// A Cap'n Proto string.
fn text(value: &str) -> String {
    format!("\"{}\"", value.as_bytes().escape_ascii())
}
