//! Keeps the generated TypeScript equal to the Rust types.

use std::collections::BTreeMap;
use std::path::Path;

use eutaxy_report::FaultKind;
use ts_rs::{Config, TS, TypeVisitor};

use super::{BatchReply, Decided, Description, Failure, Request};

/// Gathers the declaration of each named type that it can reach.
struct Declarations {
    config: Config,
    by_name: BTreeMap<String, String>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if T::output_path().is_none() || self.by_name.contains_key(&T::ident(&self.config)) {
            return;
        }
        let declaration = format!("{}export {}\n", T::docs().unwrap_or_default(), T::decl(&self.config));
        self.by_name.insert(T::ident(&self.config), declaration);
        T::visit_dependencies(self);
    }
}

#[test]
fn generated_typescript_is_fresh() {
    let any_value = ("JsonValue".to_owned(), "export type JsonValue = unknown;\n".to_owned());
    let mut declarations = Declarations { config: Config::new().with_large_int("number"), by_name: [any_value].into() };
    declarations.visit::<Request>();
    declarations.visit::<Description>();
    declarations.visit::<BatchReply>();
    declarations.visit::<Decided>();
    declarations.visit::<Failure>();

    let text = format!(
        "// Generated from runtime/sim/src/protocol, which explains the protocol. Do not edit.\n\n\
         export const FAULT_KINDS: readonly FaultKind[] = {};\n\n{}",
        serde_json::to_string(&FaultKind::ALL).unwrap(),
        declarations.by_name.into_values().collect::<Vec<_>>().join("\n"),
    );
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../js/src/generated/protocol.ts");
    eutaxy_host::files::assert_generated(path, &text);
}
