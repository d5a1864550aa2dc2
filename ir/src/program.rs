//! Functions, and the claims made about them.

use std::ops::{BitOr, Index};

use indexmap::IndexSet;

use crate::{Expr, ExprKind, Op, Span, Type, Var};

/// An index into [`Program::functions`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FuncId(pub u32);

/// First-order and monomorphic. `Display` gives the text form, which leaves spans out.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Program {
    /// What the TypeScript calls some of the types. Names and types are distinct; inner types come first.
    pub type_names: Vec<(String, Type)>,
    pub functions: Vec<Function>,
    pub claims: Vec<Claim>,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Function {
    /// Distinct within a program. Any text: a backend escapes it.
    pub name: String,
    pub parameters: Vec<Var>,
    pub result: Type,
    /// Their names are the TypeScript's, and may repeat. Some may be unused.
    pub variables: Vec<Variable>,
    pub body: Expr,
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    pub name: String,
    pub ty: Type,
}

/// A property, over every value of the parameters of `when`. All of its functions take those same types.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Claim {
    pub name: String,
    /// Gives a boolean. It must not throw, on any input.
    pub when: FuncId,
    pub goal: Goal,
    /// The function that the property is about, for comparing the IR with the real code. No part of the claim.
    pub subject: Option<FuncId>,
    pub span: Option<Span>,
}

/// What must be so wherever `when` holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    /// The function returns true.
    Holds(FuncId),
    /// The function returns or throws.
    Terminates(FuncId),
}

/// What evaluating something may do besides giving a value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Effects {
    pub throws: bool,
    pub unmodelled: bool,
    /// It holds a loop that walks no array, or recursion.
    pub may_not_end: bool,
}

impl Effects {
    pub fn any(self) -> bool {
        self != Self::default()
    }

    /// Errs towards more: a `Throw` counts even inside a `Try`.
    pub fn of(expr: &Expr, of_callee: impl Fn(FuncId) -> Effects) -> Self {
        let none = Self::default();
        expr.descendants().fold(none, |so_far, expr| {
            so_far
                | match &expr.kind {
                    ExprKind::Throw(_) => Self { throws: true, ..none },
                    ExprKind::Unmodelled(_) => Self { unmodelled: true, ..none },
                    ExprKind::Op(Op::Pow, _) => Self { unmodelled: expr.ty == Type::Number, ..none },
                    ExprKind::Loop(inner) => Self { may_not_end: inner.over.is_none(), ..none },
                    ExprKind::Call(callee, _) => of_callee(*callee),
                    _ => none,
                }
        })
    }
}

impl BitOr for Effects {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self {
            throws: self.throws || other.throws,
            unmodelled: self.unmodelled || other.unmodelled,
            may_not_end: self.may_not_end || other.may_not_end,
        }
    }
}

impl Goal {
    pub fn function(self) -> FuncId {
        match self {
            Self::Holds(function) | Self::Terminates(function) => function,
        }
    }
}

impl Claim {
    pub fn functions(&self) -> impl Iterator<Item = FuncId> {
        [self.when, self.goal.function()].into_iter().chain(self.subject)
    }

    pub fn renumbered(&self, renumber: impl Fn(FuncId) -> FuncId) -> Self {
        let goal = match self.goal {
            Goal::Holds(id) => Goal::Holds(renumber(id)),
            Goal::Terminates(id) => Goal::Terminates(renumber(id)),
        };
        Self { when: renumber(self.when), goal, subject: self.subject.map(renumber), ..self.clone() }
    }
}

impl Function {
    pub fn add_variable(&mut self, name: impl Into<String>, ty: Type) -> Var {
        self.variables.push(Variable { name: name.into(), ty });
        Var(self.variables.len() as u32 - 1)
    }

    pub fn parameter_types(&self) -> impl Iterator<Item = &Type> {
        self.parameters.iter().map(|&parameter| &self[parameter].ty)
    }

    /// With repeats.
    pub fn callees(&self) -> impl Iterator<Item = FuncId> {
        self.body.descendants().filter_map(|expr| if let ExprKind::Call(id, _) = expr.kind { Some(id) } else { None })
    }

    pub fn renumber_callees(&mut self, renumber: impl Fn(FuncId) -> FuncId) {
        self.body.rewrite(&mut |expr| {
            if let ExprKind::Call(callee, _) = &mut expr.kind {
                *callee = renumber(*callee);
            }
        });
    }
}

impl Program {
    pub fn function_ids(&self) -> impl Iterator<Item = FuncId> + use<> {
        (0..self.functions.len() as u32).map(FuncId)
    }

    pub fn function_named(&self, name: &str) -> Option<FuncId> {
        self.function_ids().find(|&id| self[id].name == name)
    }

    pub fn type_name(&self, ty: &Type) -> Option<&str> {
        self.type_names.iter().find(|(_, named)| named == ty).map(|(name, _)| name.as_str())
    }

    /// `roots` and all that they call, in the order met.
    pub fn reachable(&self, roots: impl IntoIterator<Item = FuncId>) -> IndexSet<FuncId> {
        let mut found: IndexSet<_> = roots.into_iter().collect();
        let mut next = 0;
        while let Some(&id) = found.get_index(next) {
            found.extend(self[id].callees());
            next += 1;
        }
        found
    }

    /// Each function's effects, by its index.
    pub fn effects(&self) -> Vec<Effects> {
        let callees: Vec<IndexSet<_>> = self.functions.iter().map(|function| function.callees().collect()).collect();
        let own: Vec<_> = self.functions.iter().map(|f| Effects::of(&f.body, |_| Effects::default())).collect();
        // Starting from "may not end" and clearing it only behind callees that end leaves it set on recursion.
        let mut effects: Vec<_> = own.iter().map(|&own| Effects { may_not_end: true, ..own }).collect();
        loop {
            let before = effects.clone();
            for (at, callees) in callees.iter().enumerate() {
                effects[at] = callees.iter().fold(own[at], |so_far, callee| so_far | effects[callee.0 as usize]);
            }
            if effects == before {
                return effects;
            }
        }
    }

    /// One claim and just what it needs, so that its text changes only when the claim does.
    pub fn only(&self, claim: &Claim) -> Program {
        let kept = self.reachable(claim.functions());
        let renumber = |id: FuncId| FuncId(kept.get_index_of(&id).expect("it is reachable") as u32);
        let mut functions: Vec<_> = kept.iter().map(|&id| self[id].clone()).collect();
        functions.iter_mut().for_each(|function| function.renumber_callees(renumber));
        let mut part = Program { type_names: Vec::new(), functions, claims: vec![claim.renumbered(renumber)] };
        let used = part.types();
        part.type_names = self.type_names.iter().filter(|(_, ty)| used.contains(ty)).cloned().collect();
        part
    }

    /// Every type that the functions mention, and those inside them.
    pub fn types(&self) -> IndexSet<&Type> {
        let mut used = IndexSet::new();
        for function in &self.functions {
            used.extend(function.parameter_types().chain(function.body.descendants().map(|expr| &expr.ty)));
        }
        let mut next = 0;
        while let Some(&ty) = used.get_index(next) {
            used.extend(Type::children(ty));
            next += 1;
        }
        used
    }
}

impl Index<FuncId> for Program {
    type Output = Function;

    fn index(&self, id: FuncId) -> &Function {
        &self.functions[id.0 as usize]
    }
}

impl Index<Var> for Function {
    type Output = Variable;

    fn index(&self, var: Var) -> &Variable {
        &self.variables[var.0 as usize]
    }
}
