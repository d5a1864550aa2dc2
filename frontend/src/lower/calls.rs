//! Calls. A top-level function is specialised to its arguments' types and called; a closure is lowered in place.

use std::rc::Rc;
use std::sync::Arc;

use eutaxy_ir::{Expr, ExprKind, FuncId, Type};
use indexmap::IndexSet;
use swc_core::ecma::ast::{self, ExprOrSpread, Pat, TsType};

use super::flow::Label;
use super::loops::iterator_call;
use super::members::describe;
use super::origin::Origin;
use super::patterns::Binder;
use super::value::{Closure, Data, Scope, Static, Val};
use super::widen::widen_if_possible;
use super::{Flow, Frame, Lowerer, Stop, build};
use crate::ast::{Body, FunctionView, bare, plain_name};
use crate::database::File;
use crate::names::Item;
use crate::types::Resolver;
use crate::units::{Callable, Instance, unit};

/// Types of arguments that nest deeper than this come only from recursion that keeps wrapping them.
const MAX_TYPE_DEPTH: usize = 40;

/// Evaluated arguments.
pub enum Arguments<'a> {
    Each(Vec<Val<'a>>),
    /// All of them in one array, because an array was spread.
    Spread(Data),
}

impl<'a> Lowerer<'a> {
    /// With `optional` the call is `callee?.(...)`.
    pub(super) fn call_expression(
        &mut self,
        callee: &'a ast::Expr,
        arguments: &'a [ExprOrSpread],
        cut: Option<Label>,
        optional: bool,
    ) -> Flow<Val<'a>> {
        let chained = callee.as_opt_chain().filter(|_| cut.is_some());
        let member = match chained {
            Some(chain) => chain.base.as_member().map(|member| (member, chain.optional)),
            None => bare(callee).as_member().map(|member| (member, false)),
        };
        let Some((member, optional_member)) = member.filter(|_| !optional) else {
            let callee = self.link_object(callee, cut, optional)?;
            return self.call_with(callee, arguments);
        };
        if let (Some(length), [ExprOrSpread { spread: None, expr: value }]) =
            (self.array_of_holes(&member.obj, &member.prop), arguments)
        {
            let arguments = self.in_order([length, value], Self::expr)?;
            return self.call_prelude("filled", arguments);
        }
        let object = self.link_object(&member.obj, cut.filter(|_| chained.is_some()), optional_member)?;
        match self.with_key(object, member)? {
            (Val::Data(receiver), key) => self.method_call(receiver, &key, arguments),
            (ref object, ref key) if let Some(Static::Regex(regex)) = object.as_static() => {
                self.regex_call(regex, key, arguments)
            }
            // A table of functions is split on its key, each case with its own call.
            (object, key) => self.cases(key.into(), None, Type::clone, |this, key| {
                this.member(object.clone(), key.expr).and_then(|callee| this.call_with(callee, arguments))
            }),
        }
    }

    pub(super) fn call_with(&mut self, callee: Val<'a>, arguments: &'a [ExprOrSpread]) -> Flow<Val<'a>> {
        if let Some(Static::ErrorClass(class)) = callee.as_static().filter(|_| self.is_builtin_error(&callee)) {
            return self.new_error(class, arguments);
        }
        let takes_iterator =
            matches!(callee.as_static(), Some(Static::Builtin(path)) if super::builtins::takes_iterator(path));
        let signature = self.signature(&callee);
        let hints =
            signature.as_ref().map(|(file, function)| self.parameter_hints(*file, function)).unwrap_or_default();
        match self.arguments(arguments, &hints, takes_iterator)? {
            Arguments::Each(arguments) => self.call(callee, arguments),
            Arguments::Spread(all) => self.call_spread(&callee, all),
        }
    }

    fn is_builtin_error(&self, class: &Val) -> bool {
        matches!(class.as_static(), Some(Static::ErrorClass(class)) if class.0[0].0.is_none())
    }

    pub(super) fn arguments(
        &mut self,
        arguments: &'a [ExprOrSpread],
        hints: &[Option<Type>],
        takes_iterator: bool,
    ) -> Flow<Arguments<'a>> {
        let values = self.attempt(|this| {
            let values = this.in_order(arguments.iter().enumerate(), |this, (at, argument)| {
                match argument.spread {
                    // Copied at once, since a later argument may change what was spread.
                    Some(_) => this.operand(&argument.expr).map(|all| this.new_from(all.expr.clone(), [&all]).into()),
                    None if takes_iterator && at == 0 && iterator_call(&argument.expr).is_some() => {
                        this.iterable(&argument.expr).map(Val::from)
                    }
                    None => this.expr_as(&argument.expr, hints.get(at).and_then(Option::as_ref)),
                }
            })?;
            let mut each = Vec::new();
            for (value, argument) in values.into_iter().zip(arguments) {
                match (value, argument.spread) {
                    (value, None) => each.push(value),
                    (Val::Data(tuple), _) if matches!(tuple.ty(), Type::Tuple(_)) => {
                        let tuple = this.share_data(tuple);
                        each.extend(
                            build::elements_of(&tuple.expr).into_iter().map(|element| tuple.part(element, None).into()),
                        );
                    }
                    _ => return this.unsupported("this spreads an array", "pass the array itself"),
                }
            }
            Ok(each)
        });
        match values {
            Err(Stop::Unsupported(_)) if arguments.iter().any(|argument| argument.spread.is_some()) => {
                self.array_literal(&arguments.iter().collect::<Vec<_>>(), None).map(Arguments::Spread)
            }
            values => values.map(Arguments::Each),
        }
    }

    fn call_spread(&mut self, callee: &Val<'a>, all: Data) -> Flow<Val<'a>> {
        match (callee.as_static(), self.signature(callee)) {
            (Some(Static::Builtin(path)), _) if path == "Math.max" => self.call_prelude("largest", vec![all.into()]),
            (Some(Static::Builtin(path)), _) if path == "Math.min" => self.call_prelude("smallest", vec![all.into()]),
            (_, Some((_, function))) if matches!(function.parameters[..], [Pat::Rest(_)]) => {
                self.call_packed(callee, vec![all.into()])
            }
            _ => self.unsupported("this spreads an array of unknown length into parameters", "pass the array itself"),
        }
    }

    /// The source of a function of the user's or of the prelude.
    pub(super) fn signature(&self, callee: &Val<'a>) -> Option<(Option<File>, FunctionView<'a>)> {
        match callee.as_static()? {
            Static::Closure(closure) => Some((closure.file, closure.source.view())),
            Static::Function(item) => Some((Some(item.file), self.source_of(item)?.view())),
            _ => None,
        }
    }

    pub(super) fn parameter_names(&self, callee: &Val<'a>) -> Vec<Option<&'a str>> {
        self.signature(callee)
            .map(|(_, function)| function.parameters.into_iter().map(plain_name).collect())
            .unwrap_or_default()
    }

    pub(super) fn parameter_hints(&self, file: Option<File>, function: &FunctionView) -> Vec<Option<Type>> {
        function.parameters.iter().map(|parameter| Resolver::new(self.db, file?).parameter_hint(parameter)).collect()
    }

    pub(super) fn call(&mut self, callee: Val<'a>, mut arguments: Vec<Val<'a>>) -> Flow<Val<'a>> {
        let Some((_, function)) = self.signature(&callee) else {
            return match &callee {
                _ if let Some(Static::Builtin(path)) = callee.as_static() => self.call_builtin(path, arguments),
                Val::Data(data) if data.ty().is_primitive() => self.throw("TypeError"),
                Val::Data(data) => self.unsupported(format!("this calls {}", describe(data.ty())), "call a function"),
                Val::Static(_) => self.unsupported("this cannot be called in the subset", "call a plain function"),
            };
        };
        let rest = function.parameters.iter().position(|parameter| parameter.is_rest());
        let others = arguments.split_off(rest.unwrap_or(function.parameters.len()).min(arguments.len()));
        arguments.resize(rest.unwrap_or(function.parameters.len()), Val::undefined());
        if rest.is_some() {
            let others = others.into_iter().map(|other| self.data(other)).collect::<Flow<_>>()?;
            let others = self.new_tuple(others);
            arguments.push(self.as_array(others)?.into());
        }
        self.call_packed(&callee, arguments)
    }

    /// There is one argument for each parameter.
    fn call_packed(&mut self, callee: &Val<'a>, arguments: Vec<Val<'a>>) -> Flow<Val<'a>> {
        match callee.as_static() {
            Some(Static::Function(item)) => self.call_item(item, arguments),
            Some(Static::Closure(closure)) if closure.calls_itself() => self.call_recursive_closure(closure, arguments),
            Some(Static::Closure(closure)) => self.inline(closure, arguments),
            _ => unreachable!("only these have a signature"),
        }
    }

    pub(super) fn closure_of(&self, item: &Item) -> Closure<'a> {
        let source = self.source_of(item).expect("the item is a function");
        Closure { source, name: None, scope: Rc::default(), file: Some(item.file) }
    }

    fn call_item(&mut self, item: &Item, arguments: Vec<Val<'a>>) -> Flow<Val<'a>> {
        let closure = self.closure_of(item);
        let function = closure.source.view();
        // In place, a type guard narrows its argument, and a generic constructor needs no copy for each type.
        let is_guard = matches!(function.result, Some(TsType::TsTypePredicate(_)));
        let is_better_in_place = is_guard || (function.type_parameters.is_some() && is_one_step(&function));
        let data: Option<Vec<_>> = arguments.iter().map(|argument| argument.as_data().cloned()).collect();
        let is_recursive = self.inlined.contains(item);
        if let Some(data) = data.filter(|_| is_recursive || !is_better_in_place) {
            match self.attempt(|this| this.call_instance(&closure, Callable::Item(item.name.clone()), data)) {
                Err(Stop::Unsupported(_)) if !is_recursive => {}
                called => return called,
            }
        }
        // What cannot stand alone may work in place: it may return a closure, or change what the caller created.
        self.inlined.push(item.clone());
        let result = self.inline(&closure, arguments);
        self.inlined.pop();
        result
    }

    /// Lifted to a function of its own, with what it captures as further parameters.
    fn call_recursive_closure(&mut self, closure: &Closure<'a>, arguments: Vec<Val<'a>>) -> Flow<Val<'a>> {
        let names: IndexSet<_> = closure.source.view().contents().names.into_iter().collect();
        let outer = names.into_iter().filter(|name| Some(name) != closure.name.as_ref());
        let captures: Vec<_> = outer.filter_map(|name| Some((closure.scope.find(&name)?, name))).collect();
        let captured = self.in_frame(Frame::new(closure.file, Some(closure.scope.clone())), |this| {
            captures
                .iter()
                .map(|(_, (name, scope))| this.name(&ast::Ident::new(name.clone(), Default::default(), *scope)))
                .collect::<Flow<Vec<_>>>()
        })?;
        let data = arguments.into_iter().chain(captured).map(|value| self.data(value)).collect::<Flow<_>>()?;
        let callable = Callable::Local {
            name: closure.name.clone().unwrap_or_default(),
            source: Arc::new(closure.source.to_expression()),
            captures: captures.into_iter().map(|(_, name)| name).collect(),
        };
        self.call_instance(closure, callable, data)
    }

    fn call_instance(&mut self, closure: &Closure<'a>, callable: Callable, arguments: Vec<Data>) -> Flow<Val<'a>> {
        let hints = self.parameter_hints(closure.file, &closure.source.view());
        let mut origin = Origin::mixed(arguments.iter().map(|argument| &argument.origin));
        let declared =
            |(at, argument): (usize, Data)| widen_if_possible(argument.expr, hints.get(at).and_then(Option::as_ref));
        let arguments: Vec<_> = arguments.into_iter().enumerate().map(declared).collect();
        let (Some(file), true) = (closure.file, arguments.iter().all(|argument| argument.ty.depth() <= MAX_TYPE_DEPTH))
        else {
            return self
                .unsupported("the types of these arguments keep growing", "pass values of one type at every level");
        };
        let instance =
            Instance { file, callable, arguments: arguments.iter().map(|argument| argument.ty.clone()).collect() };
        let unit = unit(self.db, &instance).as_ref().map_err(|why| Stop::Unsupported(why.clone().into()))?;
        self.reliances.extend(unit.reliances.iter().cloned());
        self.error_classes.extend(unit.error_classes.iter().cloned());
        unit.fresh.iter().for_each(|path| origin.own(path.clone(), self.new_site()));
        let callee = FuncId(self.callees.insert_full(instance, unit.effects).0 as u32);
        let call = Expr {
            span: Some(self.at.clone()),
            ..Expr::typed(ExprKind::Call(callee, arguments), unit.function.result.clone())
        };
        Ok(Data::new(self.call_catching(call)?, origin).into())
    }

    pub(super) fn result_hint(&self, closure: &Closure) -> Option<Type> {
        Resolver::new(self.db, closure.file?).hint(closure.source.view().result?)
    }

    fn inline(&mut self, closure: &Closure<'a>, arguments: Vec<Val<'a>>) -> Flow<Val<'a>> {
        let hint = self.result_hint(closure);
        self.block("return", hint.as_ref(), |this, label| this.enter(closure, arguments, label))
    }

    /// Lowers the function's body here; its `return`s leave for `label`.
    pub(super) fn enter(&mut self, closure: &Closure<'a>, arguments: Vec<Val<'a>>, label: Label) -> Flow<Val<'a>> {
        let (function, hint) = (closure.source.view(), self.result_hint(closure));
        let scope = Rc::new(Scope { parent: Some(closure.scope.clone()), ..Scope::default() });
        let frame = Frame { result: Some((label, hint.clone())), ..Frame::new(closure.file, Some(scope)) };
        self.in_frame(frame, |this| {
            if function.suspends {
                let help = "do the I/O in the Worker, and give its results to a plain function";
                return this.at_node(function.span, |this| {
                    this.unsupported("async functions and generators are outside the subset", help)
                });
            }
            let held: Vec<_> = arguments.into_iter().map(|argument| this.hold(argument)).collect();
            for (parameter, held) in function.parameters.iter().zip(held) {
                let argument = this.release(held)?;
                this.bind(parameter.as_rest().map_or(parameter, |rest| &rest.arg), argument, Binder::Declare)?;
            }
            match function.body {
                Body::Statements(statements) => this.statements(statements).map(|()| Val::undefined()),
                Body::Expression(expr) => this.expr_as(expr, hint.as_ref()),
            }
        })
    }
}

impl Closure<'_> {
    fn calls_itself(&self) -> bool {
        self.name.as_ref().is_some_and(|name| self.source.view().contents().names.contains(name))
    }
}

/// A single expression that calls nothing.
fn is_one_step(function: &FunctionView) -> bool {
    matches!(function.body, Body::Expression(_) | Body::Statements([ast::Stmt::Return(_)]))
        && !function.contents().calls
}
