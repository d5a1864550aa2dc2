//! The built-ins that are written in the subset itself.

use std::rc::Rc;
use std::sync::LazyLock;

use super::value::{Closure, FunctionSource, Static, Val};
use crate::syntax::{Declaration, Syntax};

static PRELUDE: LazyLock<Syntax> = LazyLock::new(|| Syntax::parse(&"prelude.ts".into(), include_str!("prelude.ts")));

pub fn function(name: &str) -> Option<Val<'static>> {
    let Declaration::Function { function, .. } = &**PRELUDE.values.get(name)? else { return None };
    let source = FunctionSource::Function(function);
    Some(Static::Closure(Closure { source, name: None, scope: Rc::default(), file: None }).into())
}
