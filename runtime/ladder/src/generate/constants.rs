//! The numbers and strings that a property's code mentions. Its branches tend to turn on them.

use std::sync::Arc;

use eutaxy_ir::{ExprKind, FuncId, JsString, Program, Regex, Value};
use indexmap::IndexSet;
use swc_core::common::BytePos;
use swc_core::ecma::ast::{EsVersion, ImportDecl, Lit, TplElement};
use swc_core::ecma::parser::{Parser, StringInput, Syntax, lexer::Lexer};
use swc_core::ecma::visit::{Visit, VisitWith};

use super::numbers::as_number;

const MAX_OF_EACH: usize = 200;
const MAX_STRING_LENGTH: usize = 200;

#[derive(Clone, Default)]
pub struct Constants {
    numbers: IndexSet<u64>,
    pub strings: IndexSet<JsString>,
    pub patterns: IndexSet<Arc<Regex>>,
}

impl Constants {
    pub fn add_from_program(&mut self, program: &Program, roots: impl IntoIterator<Item = FuncId>) {
        for function in program.reachable(roots) {
            for expr in program[function].body.descendants() {
                match &expr.kind {
                    ExprKind::Const { value, .. } => self.add(value),
                    ExprKind::Matches(_, pattern) => self.patterns.extend([pattern.clone()]),
                    _ => {}
                }
            }
        }
    }

    /// For code that has no IR.
    pub fn add_from_source(&mut self, text: &str) {
        let input = StringInput::new(text, BytePos(1), BytePos(1 + text.len() as u32));
        let lexer = Lexer::new(Syntax::Typescript(Default::default()), EsVersion::latest(), input, None);
        if let Ok(module) = Parser::new_from(lexer).parse_module() {
            module.visit_with(self);
        }
    }

    /// With the products of the first few, since a limit is often written as one: `14 * DAY_MS`.
    pub fn numbers(&self) -> Vec<f64> {
        let own = || self.numbers.iter().map(|&bits| f64::from_bits(bits));
        let factors: Vec<_> = own().filter(|number| *number > 1.0 && *number < 1e10).take(6).collect();
        let products = factors.iter().enumerate().flat_map(|(at, a)| factors[..at].iter().map(move |b| a * b));
        own().chain(own()).chain(products).collect()
    }

    fn add(&mut self, value: &Value) {
        match value {
            Value::String(text) if text.len() <= MAX_STRING_LENGTH && self.strings.len() < MAX_OF_EACH => {
                self.strings.insert(text.clone());
            }
            Value::Array(elements) | Value::Set(elements) => elements.iter().for_each(|element| self.add(element)),
            Value::Object(entries) => {
                for (key, value) in entries.iter() {
                    self.add(&key.clone().into());
                    self.add(value);
                }
            }
            Value::Map(entries) => entries.iter().flat_map(|(key, value)| [key, value]).for_each(|it| self.add(it)),
            _ => {
                let number = as_number(value).filter(|number| number.is_finite() && self.numbers.len() < MAX_OF_EACH);
                self.numbers.extend(number.map(f64::to_bits));
            }
        }
    }
}

impl Visit for Constants {
    fn visit_import_decl(&mut self, _: &ImportDecl) {}

    fn visit_lit(&mut self, literal: &Lit) {
        match literal {
            Lit::Num(number) => self.add(&number.value.into()),
            Lit::BigInt(number) => self.add(&number.value.to_string().parse().unwrap_or(0.0).into()),
            Lit::Regex(regex) => {
                self.patterns.extend(eutaxy_frontend::parse_regex(&regex.exp, &regex.flags).map(Arc::new))
            }
            Lit::Str(text) => self.add(&Value::from(&*text.value.to_string_lossy())),
            _ => {}
        }
    }

    fn visit_tpl_element(&mut self, element: &TplElement) {
        self.add(&Value::from(&*element.raw));
    }
}
