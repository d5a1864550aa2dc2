//! What an expression gives.

use eutaxy_ir::{Each, Expr, ExprKind, Method, Source, Type, Value, with_stack};
use itertools::Itertools;

use super::constants::{regex, string};
use super::{Module, Scope, Variant};
use crate::term::{self, Term, atom, branch, js, lambda, list, tuple, tuple_type};

impl Module<'_> {
    /// For a place whose type Lean knows.
    pub fn value(&mut self, scope: &Scope, expr: &Expr) -> Term {
        let outer = self.span.clone();
        self.span = expr.span.clone().or_else(|| outer.clone());
        let term = with_stack(|| self.value_here(scope, expr));
        self.span = outer;
        term
    }

    /// For any place.
    pub fn operand(&mut self, scope: &Scope, expr: &Expr) -> Term {
        self.value(scope, expr).typed_if_unclear(self.ty(&expr.ty))
    }

    pub fn values(&mut self, scope: &Scope, exprs: &[Expr]) -> Vec<Term> {
        exprs.iter().map(|expr| self.value(scope, expr)).collect()
    }

    fn value_here(&mut self, scope: &Scope, expr: &Expr) -> Term {
        match &expr.kind {
            // `defined` keeps a proof away from it.
            ExprKind::Const { value: Value::Number(value), .. } if value.is_nan() && expr.ty == Type::Number => {
                js("notWhole", [])
            }
            ExprKind::Const { value, name: Some(name) } => self.named_constant(name, value, &expr.ty),
            ExprKind::Const { value, name: None } => self.literal(value, &expr.ty),
            ExprKind::Var(var) => scope.get(*var),
            ExprKind::Let { var, value, body } => {
                let value = self.value(scope, value);
                self.under(scope, *var, value, |this, scope| this.value(scope, body))
            }
            ExprKind::If { condition, then, otherwise } => {
                let choose = if expr.ty == Type::Bool { term::decision } else { branch };
                choose(self.value(scope, condition), self.value(scope, then), self.value(scope, otherwise))
            }
            ExprKind::Op(op, operands) => self.operation(scope, *op, operands),
            ExprKind::Call(callee, arguments) => self.invoke(scope, *callee, arguments, Variant::Value),
            ExprKind::Matches(text, pattern) => js("test", [regex(pattern), self.value(scope, text)]),
            ExprKind::Record(fields) => self.record(&expr.ty, |this, field| {
                let given = fields.iter().find(|given| given.name == field.name).expect("the type follows the fields");
                let value = this.value(scope, &given.value);
                let Some(present) = &given.present else { return (value, atom(true)) };
                let (present, absent) = (this.value(scope, present), this.literal(&Value::Undefined, &field.ty));
                (branch(present.clone(), value, absent), present)
            }),
            ExprKind::Field(record, name) => {
                let term = self.operand(scope, record);
                self.field(term, &record.ty, name)
            }
            ExprKind::HasField(record, name) => {
                let term = self.operand(scope, record);
                self.has_field(term, &record.ty, name)
            }
            ExprKind::Tuple(items) => tuple(self.values(scope, items)),
            ExprKind::Element(inner, index) => self.operand(scope, inner).item(*index, inner.ty.children().len()),
            ExprKind::Array(items) => list(self.values(scope, items)),
            ExprKind::Is(inner, part) => {
                let term = self.operand(scope, inner);
                self.is(term, &inner.ty, part)
            }
            ExprKind::Narrow(inner) | ExprKind::Widen(inner) => {
                let term = self.operand(scope, inner);
                self.convert(term, &inner.ty, &expr.ty, matches!(expr.kind, ExprKind::Narrow(_)))
            }
            ExprKind::Each(each) => self.each(scope, each, &expr.ty),
            ExprKind::Loop(inner) => self.loop_value(scope, inner, &expr.ty),
            ExprKind::Throw(class) => js("throw", [string(class)]),
            ExprKind::Continue(_) | ExprKind::Unmodelled(_) => atom("default"),
            ExprKind::Try { body, error, handler } => {
                let thrown = self.thrown_operand(scope, body);
                let handler =
                    self.under(scope, *error, thrown.clone().dot("get!"), |this, scope| this.value(scope, handler));
                branch(thrown.dot("isSome"), handler, self.value(scope, body))
            }
        }
    }

    /// The list that a callback walks: with indices if `body` uses them.
    pub(super) fn walked(&mut self, scope: &Scope, Each { source, body, .. }: &Each) -> Term {
        let array = self.operand(scope, &source.array);
        if source.index.is_some_and(|index| body.uses(index)) { js("indexed", [array]) } else { array }
    }

    /// A function of an element of [`Self::walked`], unless its body is just `trivial`.
    pub(super) fn callback<'f>(
        &mut self,
        scope: &Scope<'f>,
        each: &Each,
        trivial: &str,
        body: impl FnOnce(&mut Self, &Scope<'f>) -> Term,
    ) -> Option<Term> {
        let Source { element, index, .. } = each.source;
        let (binder, body) = match index.filter(|&index| each.body.uses(index)) {
            None => {
                let (scope, binder) = self.bind(scope, element);
                (binder, body(self, &scope))
            }
            Some(index) => {
                let ty = tuple_type([self.ty(&scope.function[element].ty), atom("Int")]);
                let (scope, pair) = self.local(scope, "entry", ty);
                let body = self.under(&scope, element, pair.term().dot(1), |this, scope| {
                    this.under(scope, index, pair.term().dot(2), body)
                });
                (pair, body)
            }
        };
        (!body.is(trivial)).then(|| lambda([binder], body))
    }

    pub(super) fn test(&mut self, scope: &Scope, each: &Each, negated: bool) -> Term {
        let body = |this: &mut Self, scope: &Scope| match negated {
            true => this.value(scope, &each.body).not(),
            false => this.operand(scope, &each.body),
        };
        self.callback(scope, each, "", body).expect("no term is empty")
    }

    fn each(&mut self, scope: &Scope, each: &Each, ty: &Type) -> Term {
        let (walked, callback) = (self.walked(scope, each), self.test(scope, each, false));
        let is_indexed = each.source.index.is_some_and(|index| each.body.uses(index));
        let elements = |found: Term| if is_indexed { found.method("map", atom("(·.1)")) } else { found };
        match each.method {
            Method::Map => walked.method("map", callback),
            Method::FlatMap => walked.method("flatMap", callback),
            Method::Filter => elements(walked.method("filter", callback)),
            Method::Some => walked.method("any", callback),
            Method::Every => walked.method("all", callback),
            Method::FindIndex => js("findIndex", [callback, walked]),
            Method::Find => {
                let found = elements(walked.method("find?", callback));
                let element = &scope.function[each.source.element].ty;
                match ty.members().iter().collect_vec()[..] {
                    [_] => tuple([]),
                    _ if element == ty => found.dot("join"),
                    _ => found,
                }
            }
        }
    }
}
