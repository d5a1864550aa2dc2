//! Asks the project's own TypeScript for the parameter types that the frontend cannot work out, such as `z.infer`.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::Result;
use eutaxy_frontend::Spec;
use eutaxy_host::{process, tools};
use indexmap::IndexMap;
use serde_json::json;

use crate::node::{self, Bundler};
use crate::workspace::Workspace;

const LIMIT: Duration = Duration::from_secs(120);

/// By spec file and property, the source of a tuple type.
type Answers = HashMap<String, IndexMap<String, String>>;

/// Without an answer, a property keeps the frontend's diagnostic, which names the type.
pub fn ask<'a>(workspace: &Workspace, specs: impl Iterator<Item = &'a Spec>) -> Answers {
    let mut projects: IndexMap<(PathBuf, Option<PathBuf>), Vec<&Spec>> = IndexMap::new();
    for spec in specs {
        let path = Path::new(&spec.files[0]);
        let mut configs = path.ancestors().map(|folder| folder.join("tsconfig.json"));
        if let Some(typescript) = tools::find_package(path, "typescript") {
            projects.entry((typescript, configs.find(|config| config.is_file()))).or_default().push(spec);
        }
    }
    let answers = projects.iter().map(|((typescript, config), specs)| ask_one(workspace, typescript, config, specs));
    answers.flat_map(Result::unwrap_or_default).collect()
}

fn ask_one(workspace: &Workspace, typescript: &Path, config: &Option<PathBuf>, specs: &[&Spec]) -> Result<Answers> {
    let roots: Vec<_> = specs.iter().map(|spec| &spec.files[0]).collect();
    let files = specs.iter().flat_map(|spec| &spec.files);
    let texts: HashMap<_, _> = files.filter_map(|file| Some((file, workspace.text(file).ok()?))).collect();
    let request = json!({ "typescript": typescript, "config": config, "specs": roots, "texts": texts });
    let bundle = Bundler::new(workspace).own_script("parameter-types/main.ts", roots[0])?;
    let output =
        process::run(&mut node::command(&tools::node()?, &bundle.script), request.to_string().as_bytes(), LIMIT)?;
    Ok(serde_json::from_str(&output.stdout)?)
}
