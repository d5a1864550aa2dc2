//! The config under which workerd runs the executor. It has one socket, and no way out to any network.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use anyhow::Result;
use indexmap::IndexSet;

use super::bundle::{Bundle, Bundler};
use super::deployment::Deployment;
use super::process::Launch;
use crate::tools;
use crate::wrangler::RuleKind;

/// For the scenario by itself, and for a config that names no date.
const DEFAULT_DATE: &str = "2026-01-01";
/// The executor needs `AsyncLocalStorage`, and compiles a little wasm as it starts.
const NEEDED_FLAGS: [&str; 2] = ["nodejs_compat", "allow_eval_during_startup"];
const CLASHING_FLAGS: [&str; 3] = ["no_nodejs_compat", "disallow_eval_during_startup", "nodejs_als"];

pub(super) struct Workerd {
    program: PathBuf,
    folder: PathBuf,
}

/// A file of the folder, and its field in workerd's `Module`.
type Module<'a> = (&'a str, &'static str);

impl Workerd {
    pub(super) fn new(project: &Path, folder: &Path, bundler: &Bundler) -> Result<Workerd> {
        symlink(bundler.own("workers/main.ts")?, folder.join("executor.js"))?;
        Ok(Workerd { program: tools::workerd(project)?.path, folder: folder.to_owned() })
    }

    pub(super) fn for_scenario(&self, scenario: &Bundle) -> Result<Launch> {
        self.launch("sources", "export default serve({ scenario });", [scenario], &[], DEFAULT_DATE, &[])
    }

    /// Callees share the isolate, and so the compatibility settings, of the scenario's Worker.
    pub(super) fn for_runs(&self, scenario: &Bundle, deployment: &Deployment, workers: &[Bundle]) -> Result<Launch> {
        fs::write(self.folder.join("manifest.json"), serde_json::to_vec(deployment)?)?;
        symlink(tools::sqlite_wasm()?.join("dist/sqlite3.wasm"), self.folder.join("sqlite.wasm"))?;
        let mut main = String::from("import manifest from './manifest.json';\nimport sqlite from './sqlite.wasm';\n");
        let mut names = String::new();
        for (index, worker) in workers.iter().enumerate() {
            main += &format!("import * as worker{index} from './{}';\n", worker.file_name);
            names += &format!("worker{index}, ");
        }
        main += &format!("export default serve({{ scenario, workers: {{ manifest, sqlite, bundles: [{names}] }} }});");
        let config = &deployment.configs[0];
        let date = config.compatibility_date.as_deref().unwrap_or(DEFAULT_DATE);
        let others = [("manifest.json", "json"), ("sqlite.wasm", "wasm")];
        self.launch("runs", &main, [scenario].into_iter().chain(workers), &others, date, &config.compatibility_flags)
    }

    fn launch<'a>(
        &self,
        name: &str,
        main: &str,
        bundles: impl IntoIterator<Item = &'a Bundle>,
        others: &[Module<'a>],
        date: &str,
        flags: &[String],
    ) -> Result<Launch> {
        let main_name = format!("{name}.js");
        let imports = "import { serve } from './executor.js';\nimport * as scenario from './scenario.js';";
        fs::write(self.folder.join(&main_name), format!("{imports}\n{main}\n"))?;

        let mut modules = IndexSet::from([(main_name.as_str(), "esModule"), ("executor.js", "esModule")]);
        modules.extend(others.iter().copied());
        for bundle in bundles {
            modules.insert((&bundle.file_name, "esModule"));
            modules.extend(bundle.assets.iter().map(|(file, kind)| (file.as_str(), module_field(*kind))));
        }
        let modules = modules.iter().map(|(file, field)| format!("(name = {0}, {field} = embed {0})", text(file)));
        let flags = flags.iter().map(String::as_str).filter(|flag| !CLASHING_FLAGS.contains(flag));
        let flags: IndexSet<String> = flags.chain(NEEDED_FLAGS).map(text).collect();
        let config = format!(
            r#"using Workerd = import "/workerd/workerd.capnp";
const config :Workerd.Config = (
  services = [
    (name = "executor", worker = (
      modules = [{}],
      compatibilityDate = {},
      compatibilityFlags = [{}],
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
        let path = self.folder.join(format!("{name}.capnp"));
        fs::write(&path, config)?;
        let arguments = ["serve".into(), path.into(), "--experimental".into(), "--socket-fd".into(), "host=0".into()];
        Ok(Launch { program: self.program.clone(), arguments: arguments.into() })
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
