//! Each kind of expression.

use eutaxy_ir::{Expr, ExprKind, FieldInit, FuncId, JsString, Loop, Type, Var};
use itertools::Itertools;

use super::iterate::Body;
use super::types::{field_parts, stored_field};
use super::{Array, Flow, Halt, Machine, Step, Sym};
use crate::term::{FALSE, ONE, TRUE, Term};

impl Machine<'_> {
    pub(super) fn call(&mut self, id: FuncId, arguments: Vec<Sym>) -> Step {
        let key = (id, arguments);
        let flow = match self.calls.get(&key).cloned() {
            Some(flow)
                if !self.opened.contains_key(&id)
                    || self.settings.loops != super::Loops::Summarised
                    || self.are_constant(&key.1) =>
            {
                flow
            }
            _ if self.opened.contains_key(&id) => self.under(TRUE, |machine| machine.recur(id, &key.1))?,
            _ => self.under(TRUE, |machine| machine.enter(id, &key.1))?,
        };
        self.calls.insert(key, flow.clone());
        self.follow(flow)
    }

    pub(super) fn enter(&mut self, id: FuncId, arguments: &[Sym]) -> Step {
        let function = &self.program[id];
        let caller = std::mem::replace(&mut self.frame, vec![None; function.variables.len()]);
        self.bind(&function.parameters, arguments);
        let result = self.eval(&function.body);
        self.frame = caller;
        result
    }

    fn bind(&mut self, vars: &[Var], values: &[Sym]) {
        for (var, value) in vars.iter().zip(values) {
            self.frame[var.0 as usize] = Some(value.clone());
        }
    }

    fn read(&self, var: Var) -> Sym {
        self.frame[var.0 as usize].clone().expect("the IR is verified")
    }

    fn eval_all<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Step<Vec<Sym>> {
        exprs.into_iter().map(|expr| self.eval(expr)).collect()
    }

    fn eval(&mut self, mut expr: &Expr) -> Step {
        loop {
            self.spend()?;
            expr = match &expr.kind {
                ExprKind::Let { var, value, body } => {
                    self.frame[var.0 as usize] = Some(self.eval(value)?);
                    body
                }
                ExprKind::If { condition, then, otherwise } => {
                    let condition = self.eval(condition)?.term();
                    match self.settle(condition) {
                        TRUE => then,
                        FALSE => otherwise,
                        condition => return self.branch(condition, then, otherwise),
                    }
                }
                _ => return eutaxy_ir::with_stack(|| self.eval_compound(expr)),
            };
        }
    }

    fn branch(&mut self, condition: Term, then: &Expr, otherwise: &Expr) -> Step {
        let opposite = self.terms.not(condition);
        let then = self.under(condition, |machine| machine.eval(then))?;
        let otherwise = self.under(opposite, |machine| machine.eval(otherwise))?;
        let flow = self.either(condition, then, otherwise);
        self.follow(flow)
    }

    fn eval_compound(&mut self, expr: &Expr) -> Step {
        Ok(match &expr.kind {
            ExprKind::Const { value, .. } => self.constant(value, &expr.ty),
            ExprKind::Var(var) => self.read(*var),
            ExprKind::Op(op, operands) => {
                let values = self.eval_all(operands)?;
                self.operate(*op, &values, operands, expr)?
            }
            ExprKind::Call(id, arguments) => {
                let arguments = self.eval_all(arguments)?;
                self.call(*id, arguments)?
            }
            ExprKind::Matches(text, regex) => {
                let text = self.eval(text)?.term();
                Sym::Scalar(self.terms.matches(text, regex))
            }
            ExprKind::Record(fields) => self.record(fields, &expr.ty)?,
            ExprKind::Field(record, name) => self.field(record, name)?.1,
            ExprKind::HasField(record, name) => Sym::Scalar(self.field(record, name)?.0),
            ExprKind::Tuple(elements) => Sym::product(self.eval_all(elements)?),
            ExprKind::Element(tuple, index) => self.eval(tuple)?.parts()[*index].clone(),
            ExprKind::Array(elements) => {
                let elements = self.eval_all(elements)?;
                Array::of(&mut self.terms, elements).into()
            }
            ExprKind::Is(union, wanted) => {
                let value = self.eval(union)?;
                Sym::Scalar(self.is(&value, &union.ty, wanted))
            }
            ExprKind::Narrow(union) => {
                let value = self.eval(union)?;
                self.narrow(&value, &union.ty, &expr.ty)
            }
            ExprKind::Widen(inner) => {
                let value = self.eval(inner)?;
                self.widen(&value, &inner.ty, &expr.ty)
            }
            ExprKind::Loop(inner) => self.eval_loop(inner)?,
            ExprKind::Continue(state) => {
                let state = Sym::product(self.eval_all(state)?);
                self.proceed(state)?
            }
            ExprKind::Throw(class) => {
                let code = self.thrown_code(class);
                self.stop_with(code)?
            }
            ExprKind::Unmodelled(reason) => {
                return self.unmodelled_if(TRUE, reason.clone(), expr.span.clone()).and(Err(Halt::Stopped));
            }
            ExprKind::Try { body, error, handler } => self.attempt(body, *error, handler)?,
            ExprKind::Let { .. } | ExprKind::If { .. } => self.eval(expr)?,
            ExprKind::Each(_) => unreachable!("array methods have become loops"),
        })
    }

    fn record(&mut self, inits: &[FieldInit], ty: &Type) -> Step {
        let mut fields = Vec::new();
        for FieldInit { name, value, present } in inits {
            let field = ty.field(name).expect("the IR is verified");
            let given = self.eval(value)?;
            let present = present.as_ref().map_or(Ok(TRUE), |present| self.eval(present).map(|it| it.term()))?;
            let mut value = self.widen(&given, &value.ty, &field.ty);
            if field.optional {
                let absent = self.constant(&eutaxy_ir::Value::Undefined, &field.ty);
                value = self.terms.merge(present, &value, &absent);
            }
            fields.push((name, stored_field(field, present, value)));
        }
        Ok(Sym::product(fields.into_iter().sorted_by_key(|(name, _)| *name).map(|(_, stored)| stored)))
    }

    fn field(&mut self, record: &Expr, name: &JsString) -> Step<(Term, Sym)> {
        let Type::Record(fields) = &record.ty else { unreachable!("the IR is verified") };
        let at = fields.binary_search_by(|field| field.name.cmp(name)).expect("the IR is verified");
        Ok(field_parts(&fields[at], &self.eval(record)?.parts()[at]))
    }

    fn attempt(&mut self, body: &Expr, error: Var, handler: &Expr) -> Step {
        let mut flow = self.under(TRUE, |machine| machine.eval(body))?;
        let thrown = self.throws(&flow);
        if thrown != FALSE {
            let mut classes = Vec::new();
            for class in self.classes.clone() {
                let code = self.thrown_code(&class);
                classes.push((self.terms.equal(flow.stop, code), Sym::Scalar(self.terms.text(class))));
            }
            classes.retain(|(is, _)| *is != FALSE);
            self.frame[error.0 as usize] = self.terms.choose(classes).or_else(|| Some(self.placeholder(&Type::String)));
            let handled = self.under(thrown, |machine| machine.eval(handler))?;
            flow = self.either(thrown, handled, flow);
        }
        self.follow(flow)
    }

    fn eval_loop(&mut self, inner: &Loop) -> Step {
        let Loop { over, state, body } = inner;
        let array = over.as_ref().map(|(source, _)| self.eval(&source.array)).transpose()?;
        let first = Sym::product(self.eval_all(state.iter().map(|(_, first)| first))?);
        let state: Vec<_> = state.iter().map(|(var, _)| *var).collect();
        let (element, index) = over.as_ref().map_or((None, None), |(source, _)| (Some(source.element), source.index));
        let mut free = eutaxy_passes::free_variables(body);
        let index = index.filter(|index| free.contains(index));
        free.retain(|var| !state.contains(var) && Some(*var) != element && Some(*var) != index);
        let free: Vec<_> = free.into_iter().collect();

        let round = Body {
            site: std::ptr::from_ref(inner) as usize,
            captured: Sym::product(free.iter().map(|&var| self.read(var))),
            reads_index: index.is_some(),
            run: &|machine, captured, current, item| {
                machine.bind(&free, captured.parts());
                machine.bind(&state, current.parts());
                if let Some((value, position)) = item {
                    let position = Sym::Number(machine.whole(position));
                    machine.bind(element.as_slice(), &[value]);
                    machine.bind(index.as_slice(), &[position]);
                }
                machine.eval(body)
            },
        };
        let flow = match &array {
            Some(array) => self.walk(array.array(), first, &round)?,
            None => self.repeat(first, &round)?,
        };
        self.bind(&free, round.captured.parts());
        self.finish(flow, |machine, last| {
            machine.bind(&state, last.parts());
            over.as_ref().map_or(Err(Halt::Stopped), |(_, done)| machine.eval(done))
        })
    }

    /// Goes on from a loop's flow, with `done` giving the value where the loop ran out of elements.
    pub(super) fn finish(&mut self, mut flow: Flow, done: impl FnOnce(&mut Self, &Sym) -> Step) -> Step {
        if let Some(last) = flow.next.clone() {
            let completed = self.terms.equal(flow.stop, ONE);
            let done = self.under(completed, |machine| done(machine, &last))?;
            let left = self.left_early(flow);
            flow = self.either(completed, done, left);
        }
        self.follow(flow)
    }
}
