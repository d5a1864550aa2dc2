//! What the variables in view are called in Lean.

use std::rc::Rc;

use eutaxy_ir::{Expr, FuncId, Function, Type, Var};

use super::Module;
use crate::names;
use crate::term::{Binder, Term};

#[derive(Clone)]
pub struct Scope<'f> {
    pub function: &'f Function,
    /// Inside a recursive function's own definitions: which it is, and what falls with each call.
    pub(super) recursion: Option<(FuncId, Rc<Expr>)>,
    last: Option<Rc<Binding>>,
}

struct Binding {
    /// With the function that it belongs to, since a scope may hold a caller's variables too.
    var: Option<(*const Function, Var)>,
    term: Term,
    previous: Option<Rc<Binding>>,
}

impl<'f> Scope<'f> {
    pub fn new(function: &'f Function) -> Self {
        Self { function, recursion: None, last: None }
    }

    /// The same names, seen from another function's body.
    pub fn inside<'g>(&self, function: &'g Function) -> Scope<'g> {
        Scope { function, recursion: None, last: self.last.clone() }
    }

    pub fn with(&self, var: Option<Var>, term: Term) -> Self {
        let var = var.map(|var| (std::ptr::from_ref(self.function), var));
        Self { last: Some(Rc::new(Binding { var, term, previous: self.last.clone() })), ..self.clone() }
    }

    fn bindings(&self) -> impl Iterator<Item = &Binding> {
        std::iter::successors(self.last.as_deref(), |binding| binding.previous.as_deref())
    }

    pub fn get(&self, var: Var) -> Term {
        let wanted = Some((std::ptr::from_ref(self.function), var));
        self.bindings().find(|binding| binding.var == wanted).expect("verified IR binds each variable").term.clone()
    }
}

impl Module<'_> {
    /// A new local, which hides no other name.
    pub fn local<'f>(&self, scope: &Scope<'f>, name: &str, ty: Term) -> (Scope<'f>, Binder) {
        let taken = |name: &str| self.taken.contains(name) || scope.bindings().any(|binding| binding.term.is(name));
        let binder = Binder { name: names::fresh(name, taken), ty };
        (scope.with(None, binder.term()), binder)
    }

    pub fn typed_local<'f>(&mut self, scope: &Scope<'f>, name: &str, ty: &Type) -> (Scope<'f>, Binder) {
        let ty = self.ty(ty);
        self.local(scope, name, ty)
    }

    pub fn bind<'f>(&mut self, scope: &Scope<'f>, var: Var) -> (Scope<'f>, Binder) {
        let variable = &scope.function[var];
        let (_, binder) = self.typed_local(scope, &variable.name, &variable.ty);
        (scope.with(Some(var), binder.term()), binder)
    }

    pub fn bind_all<'f>(&mut self, scope: &Scope<'f>, vars: &[Var]) -> (Scope<'f>, Vec<Binder>) {
        vars.iter().fold((scope.clone(), Vec::new()), |(scope, mut binders), &var| {
            let (scope, binder) = self.bind(&scope, var);
            binders.push(binder);
            (scope, binders)
        })
    }

    pub fn parameters<'f>(&mut self, function: &'f Function) -> (Scope<'f>, Vec<Binder>) {
        self.bind_all(&Scope::new(function), &function.parameters)
    }

    /// `body` under `let var := value`.
    pub fn under<'f>(
        &mut self,
        scope: &Scope<'f>,
        var: Var,
        value: Term,
        body: impl FnOnce(&mut Self, &Scope<'f>) -> Term,
    ) -> Term {
        let (scope, binder) = self.bind(scope, var);
        crate::term::bind(binder, value, body(self, &scope))
    }
}
