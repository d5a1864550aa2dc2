mod cases;
mod incremental;
mod lowering;
mod parameters;
mod refusals;

use std::collections::HashMap;
use std::sync::Arc;

use eutaxy_frontend::{Frontend, Project, Resolved, Spec};

/// Files by their names, all in one folder.
#[derive(Default)]
struct Files(HashMap<String, String>);

impl Files {
    fn with(mut self, path: &str, text: &str) -> Self {
        self.0.insert(path.into(), text.into());
        self
    }

    fn spec(&self, path: &str) -> Arc<Spec> {
        Frontend::default().spec(self, path)
    }
}

/// The module `m.ts`, and a spec with the one property `p` about its `f`.
fn about_f(module: &str) -> Files {
    let spec = r#"import { forall } from "eutaxy/spec"; import { f } from "./m";
        export const p = forall(f, { ensures: (a, b) => { f(a, b); return true; } });"#;
    Files::default().with("m.ts", module).with("m.props.ts", spec)
}

impl Project for Files {
    fn read(&self, path: &str) -> Result<String, String> {
        self.0.get(path).cloned().ok_or("no such file".into())
    }

    fn resolve(&self, _: &str, specifier: &str) -> Resolved {
        match specifier.strip_prefix("./") {
            Some(name) if name.ends_with(".json") => Resolved::File(name.into()),
            Some(name) => Resolved::File(format!("{name}.ts")),
            None => Resolved::Package,
        }
    }
}
