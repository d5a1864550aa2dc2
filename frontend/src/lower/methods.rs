//! Methods of arrays, strings, sets and maps. Those not matched here are looked up in `prelude.ts`.

use std::sync::Arc;

use eutaxy_ir::{Expr, ExprKind, Method, Op, Regex, Type};
use swc_core::ecma::ast::ExprOrSpread;

use super::calls::Arguments;
use super::members::describe;
use super::mutate::{keyed, storing};
use super::origin::Origin;
use super::value::{Data, Val};
use super::widen::widen;
use super::{Flow, Lowerer, build, prelude};

impl<'a> Lowerer<'a> {
    pub(super) fn regex_call(
        &mut self,
        regex: &Arc<Regex>,
        key: &Expr,
        arguments: &'a [ExprOrSpread],
    ) -> Flow<Val<'a>> {
        match (self.fixed_name(key), arguments) {
            (Some(name), [ExprOrSpread { spread: None, expr }]) if name.is("test") => {
                let text = self.operand(expr).and_then(|text| self.convert_to_string(text.expr))?;
                Ok(Expr::new(ExprKind::Matches(text.into(), regex.clone())).into())
            }
            _ => self.unsupported("a regular expression can only be tested in the subset", "call `.test(text)`"),
        }
    }

    pub(super) fn method_call(&mut self, receiver: Data, key: &Expr, arguments: &'a [ExprOrSpread]) -> Flow<Val<'a>> {
        let Some(name) = self.fixed_name(key).map(|name| name.to_string()) else {
            return self.unsupported("which method this is depends on the key", "name the method");
        };
        let receiver = self.require_object(receiver)?;
        let element = receiver.ty().children().pop().filter(|_| matches!(receiver.ty(), Type::Array(_))).cloned();
        let held = self.hold(receiver.into());
        let arguments = self.arguments(arguments, &[element.filter(|_| name == "push")], false)?;
        let receiver = self.release(held).and_then(|receiver| self.data(receiver))?;
        let arguments = match (arguments, name.as_str()) {
            (Arguments::Each(arguments), _) => arguments,
            (Arguments::Spread(all), "push") => {
                return self.as_array(receiver).and_then(|array| self.push(&array, all));
            }
            _ => {
                return self
                    .unsupported("this spreads an array of unknown length into parameters", "pass the array itself");
            }
        };
        let kind = |ty: &Type| match ty {
            Type::Array(_) | Type::Tuple(_) => Type::Never,
            _ => ty.base(),
        };
        self.cases(receiver, None, kind, |this, receiver| {
            let (prefix, receiver) = match receiver.ty().base() {
                Type::String => ("string", widen(receiver.expr, &Type::String).into()),
                Type::Set(_) => ("set", receiver),
                Type::Map(..) => ("map", receiver),
                Type::Number | Type::BigInt | Type::Bool if name == "toString" && arguments.is_empty() => {
                    return this.convert_to_string(receiver.expr).map(Val::from);
                }
                ty if ty.members().iter().all(|member| kind(member) == Type::Never) => {
                    ("array", this.as_array(receiver)?)
                }
                _ => ("", receiver),
            };
            let receiver = this.share_data(receiver);
            match this.primitive_method(prefix, &name, &receiver, &arguments)? {
                Some(result) => Ok(result),
                None => this.prelude_method(prefix, &name, receiver, &arguments),
            }
        })
    }

    fn prelude_method(&mut self, prefix: &str, name: &str, receiver: Data, arguments: &[Val<'a>]) -> Flow<Val<'a>> {
        let function = [format!("{prefix}_{name}_{}", arguments.len()), format!("{prefix}_{name}")]
            .iter()
            .find_map(|name| prelude::function(name));
        let takes_them = |function: &Val<'a>| {
            self.signature(function).is_some_and(|(_, function)| {
                function.parameters.len() > arguments.len()
                    || function.parameters.iter().any(|parameter| parameter.is_rest())
            })
        };
        match function.filter(takes_them) {
            Some(function) => self.call(function, [&[receiver.into()], arguments].concat()),
            None => self.unsupported(
                format!("this call of `{name}` on {} is outside the subset", describe(receiver.ty())),
                "write it as a loop, or do it outside the pure core",
            ),
        }
    }

    pub(super) fn call_prelude(&mut self, name: &str, arguments: Vec<Val<'a>>) -> Flow<Val<'a>> {
        self.call(prelude::function(name).expect("the prelude has it"), arguments)
    }

    /// `None` if the IR has no operation for it.
    fn primitive_method(
        &mut self,
        kind: &str,
        name: &str,
        receiver: &Data,
        arguments: &[Val<'a>],
    ) -> Flow<Option<Val<'a>>> {
        if let ("array", Some(method), [callback]) =
            (kind, Method::ALL.into_iter().find(|m| m.name() == name), arguments)
        {
            return self.each(method, receiver.clone(), callback);
        }
        let Some(arguments) = arguments.iter().map(|argument| argument.as_data().cloned()).collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };
        let this = || receiver.expr.clone();
        let search = |name| match name {
            "includes" => Op::Includes,
            "indexOf" => Op::IndexOf,
            "startsWith" => Op::StartsWith,
            _ => Op::EndsWith,
        };
        Ok(Some(match (kind, name, &arguments[..]) {
            ("array" | "string", "slice", [] | [_] | [_, _]) => {
                let from = self.position(arguments.first(), Expr::number(0.0))?;
                let to = self.position(arguments.get(1), build::op(Op::Length, [this()]))?;
                let part = if arguments.is_empty() { this() } else { build::op(Op::Slice, [this(), from, to]) };
                self.new_from(part, [receiver]).into()
            }
            ("string", "includes" | "indexOf" | "startsWith" | "endsWith", [part]) => {
                build::op(search(name), [this(), self.convert_to_string(part.expr.clone())?]).into()
            }
            ("string", "charCodeAt", [index]) if self.frame.file.is_none() => {
                build::op(Op::CharCode, [this(), index.expr.clone()]).into()
            }
            ("array", "includes" | "indexOf", [wanted]) => {
                let (array, wanted) = storing(this(), wanted.expr.clone());
                self.require_primitive(&wanted)?;
                build::op(search(name), [array, wanted]).into()
            }
            ("array", "join", [] | [_]) => {
                let separator = arguments.first().map_or(build::undefined(), |separator| separator.expr.clone());
                let separator = self.by_kind(separator, |this, separator| match separator.ty {
                    Type::Undefined => Ok(build::string(",")),
                    _ => this.convert_to_string(separator),
                })?;
                self.join_strings(receiver.clone(), separator)?.into()
            }
            ("array", "concat", _) => {
                let mut pieces = vec![receiver.clone()];
                for argument in arguments {
                    let is_plain = matches!(argument.ty(), Type::Tuple(_));
                    pieces.push(if is_plain { argument } else { self.flattened(argument)? });
                }
                self.concatenated(&pieces, None).into()
            }
            ("array", "push", _) => {
                let added = self.new_tuple(arguments);
                self.push(receiver, added)?
            }
            ("array", "toReversed", []) => self.new_from(build::op(Op::Reverse, [this()]), [receiver]).into(),
            ("set" | "map", "has" | "get" | "add" | "set" | "delete", [key, value @ ..]) => {
                let key = self.share(key.expr.clone());
                let (collection, key) = keyed(this(), key);
                self.require_primitive(&key)?;
                return self.keyed_method(kind, name, receiver.as_expr(collection), key, value);
            }
            _ => return Ok(None),
        }))
    }

    fn keyed_method(
        &mut self,
        kind: &str,
        name: &str,
        collection: Data,
        key: Expr,
        value: &[Data],
    ) -> Flow<Option<Val<'a>>> {
        let (contents, nothing) = (collection.expr.clone(), Origin::default());
        let has = || build::op(Op::Has, [collection.expr.clone(), key.clone()]);
        Ok(Some(match (kind, name, value) {
            (_, "has", []) => has().into(),
            ("map", "get", []) => self.lookup(&collection, key)?,
            ("set", "add", []) => {
                self.replace_contents(&collection, build::op(Op::Insert, [contents, key]), &nothing, None)?.into()
            }
            ("map", "set", [value]) => {
                let (contents, stored) = storing(contents, value.expr.clone());
                self.replace_contents(&collection, build::op(Op::Put, [contents, key, stored]), &value.origin, None)?
                    .into()
            }
            (_, "delete", []) => {
                self.replace_contents(&collection, build::op(Op::Remove, [contents, key.clone()]), &nothing, None)?;
                has().into()
            }
            _ => return Ok(None),
        }))
    }

    fn require_primitive(&self, element: &Expr) -> Flow<()> {
        match element.ty.is_primitive() {
            true => Ok(()),
            false => self.unsupported("this looks for an object by identity", "look for its id, or use `some`"),
        }
    }

    fn push(&mut self, array: &Data, added: Data) -> Flow<Val<'a>> {
        let stored = added.contents();
        let longer = self.concatenated(&[array.clone(), added], None).expr;
        Ok(build::op(Op::Length, [self.replace_contents(array, longer, &stored, None)?.expr]).into())
    }

    /// An argument of `slice`.
    fn position(&mut self, given: Option<&Data>, default: Expr) -> Flow<Expr> {
        let Some(given) = given else { return Ok(default) };
        let position = self.cases(
            given.clone(),
            None,
            |ty| *ty == Type::Undefined,
            |this, given| match given.ty() {
                Type::Undefined => Ok(default.clone().into()),
                _ => this.convert_to_number(given.expr).map(Val::from),
            },
        )?;
        Ok(self.data(position)?.expr)
    }
}
