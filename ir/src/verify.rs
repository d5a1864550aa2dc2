//! The IR's rules.
//!
//! 1. Types match exactly: every change of type is a `Widen` or a `Narrow`.
//! 2. An expression of type `never` stands only where a result is expected: a branch, a body or a handler.
//! 3. A variable is used inside what binds it, and is not bound again there. It may be bound in several places.
//! 4. `Continue` stands in tail position of its loop's body (through `Let` and `If`), with the types of the state.
//! 5. `Is` and `Narrow` name some, but not all, of a union's members.
//! 6. Function names are distinct, and the functions of a claim take the same types.

use std::collections::HashSet;

use crate::expr::is_part;
use crate::{Claim, Expr, ExprKind, Function, Goal, Program, Source, Type, Var, with_stack};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("invalid IR in `{place}`: {problem}")]
pub struct VerifyError {
    /// A function or a claim.
    pub place: String,
    pub problem: String,
}

type Check = Result<(), String>;

fn require(holds: bool, problem: impl FnOnce() -> String) -> Check {
    if holds { Ok(()) } else { Err(problem()) }
}

pub fn verify(program: &Program) -> Result<(), VerifyError> {
    let mut names = HashSet::new();
    for function in &program.functions {
        require(names.insert(&function.name), || "the name is taken".into())
            .and_then(|()| Verifier { program, function, scope: HashSet::new() }.function())
            .map_err(|problem| VerifyError { place: function.name.clone(), problem })?;
    }
    program.claims.iter().try_for_each(|claim| {
        verify_claim(program, claim).map_err(|problem| VerifyError { place: claim.name.clone(), problem })
    })
}

fn verify_claim(program: &Program, claim: &Claim) -> Check {
    require(claim.functions().all(|id| (id.0 as usize) < program.functions.len()), || "a function is missing".into())?;
    for id in claim.functions() {
        let function = &program[id];
        let same_inputs = function.parameter_types().eq(program[claim.when].parameter_types());
        require(same_inputs, || format!("`{}` takes other types than its `when`", function.name))?;
        let is_predicate = id == claim.when || claim.goal == Goal::Holds(id);
        require(!is_predicate || function.result == Type::Bool, || format!("`{}` gives no boolean", function.name))?;
    }
    Ok(())
}

struct Verifier<'a> {
    program: &'a Program,
    function: &'a Function,
    scope: HashSet<Var>,
}

impl Verifier<'_> {
    fn function(&mut self) -> Check {
        let Function { parameters, result, body, variables, .. } = self.function;
        require(parameters.iter().all(|var| (var.0 as usize) < variables.len()), || "a parameter is missing".into())?;
        let bindings: Vec<_> = parameters.iter().map(|&var| (var, self.function[var].ty.clone())).collect();
        self.under(&bindings, |this| this.result(body, None))?;
        require(body.ty == *result || body.ty == Type::Never, || format!("the body is {}, not {result}", body.ty))
    }

    fn under(&mut self, bindings: &[(Var, Type)], check: impl FnOnce(&mut Self) -> Check) -> Check {
        for (var, ty) in bindings {
            let variable = self.function.variables.get(var.0 as usize).ok_or("a variable is missing")?;
            require(variable.ty == *ty, || format!("`{}` is {}, but is given {ty}", variable.name, variable.ty))?;
            require(self.scope.insert(*var), || format!("`{}` is bound inside its own scope", variable.name))?;
        }
        check(self)?;
        for (var, _) in bindings {
            self.scope.remove(var);
        }
        Ok(())
    }

    fn operand(&mut self, expr: &Expr) -> Check {
        self.result(expr, None)?;
        require(expr.ty != Type::Never, || format!("an operand has no value: {}", self.show(expr)))
    }

    /// `state` is that of the loop which `expr` may continue.
    fn result(&mut self, expr: &Expr, state: Option<&[(Var, Type)]>) -> Check {
        with_stack(|| self.parts(expr, state))?;
        require(self.is_well_typed(expr, state), || format!("this is ill-typed or out of place: {}", self.show(expr)))
    }

    fn parts(&mut self, expr: &Expr, state: Option<&[(Var, Type)]>) -> Check {
        match &expr.kind {
            ExprKind::Let { var, value, body } => {
                self.operand(value)?;
                self.under(&[(*var, value.ty.clone())], |this| this.result(body, state))
            }
            ExprKind::If { condition, then, otherwise } => {
                self.operand(condition)?;
                self.result(then, state)?;
                self.result(otherwise, state)
            }
            ExprKind::Try { body, error, handler } => {
                self.result(body, None)?;
                self.under(&[(*error, Type::String)], |this| this.result(handler, None))
            }
            ExprKind::Each(each) => {
                let bindings = self.source(&each.source)?;
                self.under(&bindings, |this| this.operand(&each.body))
            }
            ExprKind::Loop(inner) => {
                let walked =
                    inner.over.as_ref().map(|(source, _)| self.source(source)).transpose()?.unwrap_or_default();
                inner.state.iter().try_for_each(|(_, first)| self.operand(first))?;
                let state: Vec<_> = inner.state.iter().map(|(var, first)| (*var, first.ty.clone())).collect();
                self.under(&state, |this| {
                    this.under(&walked, |this| this.result(&inner.body, Some(&state)))?;
                    inner.over.iter().try_for_each(|(_, done)| this.result(done, None))
                })
            }
            _ => expr.children().into_iter().try_for_each(|child| self.operand(child)),
        }
    }

    fn source(&mut self, source: &Source) -> Result<Vec<(Var, Type)>, String> {
        self.operand(&source.array)?;
        let Type::Array(element) = &source.array.ty else { return Err(format!("{} is no array", source.array.ty)) };
        Ok([(source.element, (**element).clone())].into_iter().chain(source.index.map(|i| (i, Type::Number))).collect())
    }

    fn is_well_typed(&self, expr: &Expr, state: Option<&[(Var, Type)]>) -> bool {
        let ty = &expr.ty;
        match &expr.kind {
            ExprKind::Const { value, .. } => ty.admits(value),
            ExprKind::Var(var) => self.scope.contains(var) && self.function[*var].ty == *ty,
            ExprKind::Call(id, arguments) => self.program.functions.get(id.0 as usize).is_some_and(|callee| {
                let declared = callee.parameters.iter().map(|var| callee.variables.get(var.0 as usize).map(|v| &v.ty));
                callee.result == *ty && declared.eq(arguments.iter().map(|argument| Some(&argument.ty)))
            }),
            ExprKind::Array(elements) => {
                matches!(ty, Type::Array(element) if elements.iter().all(|each| each.ty == **element))
            }
            ExprKind::Narrow(inner) => is_part(ty, &inner.ty),
            ExprKind::Widen(inner) => inner.ty.fits(ty),
            ExprKind::Continue(next) => {
                state.is_some_and(|state| state.iter().map(|(_, ty)| ty).eq(next.iter().map(|value| &value.ty)))
            }
            ExprKind::Record(fields) if fields.iter().map(|f| &f.name).collect::<HashSet<_>>().len() < fields.len() => {
                false
            }
            kind => kind.derived_type().as_ref() == Some(ty),
        }
    }

    fn show(&self, expr: &Expr) -> String {
        let text = self.program.show(self.function, expr);
        text.split_whitespace().take(60).collect::<Vec<_>>().join(" ")
    }
}
