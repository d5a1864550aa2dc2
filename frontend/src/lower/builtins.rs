//! The globals that the subset knows. To add one, add its path to `builtin` and its meaning to `call_builtin`; if it
//! can be written in the subset, write it in `prelude.ts`.

use std::sync::Arc;

use eutaxy_ir::number::MAX_SAFE_INTEGER;
use eutaxy_ir::{Each, Expr, ExprKind, Method, Op, Source, Type, Value};
use swc_core::ecma::ast::{self, NewExpr};

use super::members::describe;
use super::origin::Origin;
use super::value::{Data, ErrorClass, Static, Val};
use super::widen::{widen, widen_if_possible};
use super::{Flow, Lowerer, build};
use crate::PropertyKind;
use crate::ast::{bare, property_name};

const OBJECTS: &[&str] = &["Math", "Number", "Object", "Array", "String", "Boolean", "BigInt", "Set", "Map"];

const FUNCTIONS: &[&str] = &[
    "Math.min",
    "Math.max",
    "Math.pow",
    "Math.imul",
    "isNaN",
    "isFinite",
    "Array.from",
    "Array.of",
    "Array.isArray",
    "Object.is",
    "Object.freeze",
    "Object.keys",
    "Object.values",
    "Object.entries",
    "Object.fromEntries",
    "Object.hasOwn",
    "eutaxy.forall",
    "eutaxy.total",
    "eutaxy.isIntegerIn",
];

/// For the prelude alone.
const INTRINSICS: &[&str] = &["unmodelled", "become", "viewOf", "range"];

pub fn takes_iterator(path: &str) -> bool {
    matches!(path, "Array.from" | "Object.fromEntries")
}

/// Functions of one number. `true` marks those that are false of anything else, and convert nothing.
fn numeric_function(path: &str) -> Option<(Op, bool)> {
    Some(match path {
        "Math.abs" => (Op::Abs, false),
        "Math.floor" => (Op::Floor, false),
        "Math.ceil" => (Op::Ceil, false),
        "Math.round" => (Op::Round, false),
        "Math.trunc" => (Op::Trunc, false),
        "Math.sign" => (Op::Sign, false),
        "isNaN" => (Op::IsNaN, false),
        "isFinite" => (Op::IsFinite, false),
        "Number.isInteger" => (Op::IsInteger, true),
        "Number.isSafeInteger" => (Op::IsSafeInteger, true),
        "Number.isFinite" => (Op::IsFinite, true),
        "Number.isNaN" => (Op::IsNaN, true),
        _ => return None,
    })
}

fn number_constant(path: &str) -> Option<f64> {
    use std::f64::consts;
    Some(match path {
        "NaN" | "Number.NaN" => f64::NAN,
        "Infinity" | "Number.POSITIVE_INFINITY" => f64::INFINITY,
        "Number.NEGATIVE_INFINITY" => f64::NEG_INFINITY,
        "Number.MAX_SAFE_INTEGER" => MAX_SAFE_INTEGER,
        "Number.MIN_SAFE_INTEGER" => -MAX_SAFE_INTEGER,
        "Number.MAX_VALUE" => f64::MAX,
        "Number.MIN_VALUE" => f64::from_bits(1),
        "Number.EPSILON" => f64::EPSILON,
        "Math.PI" => consts::PI,
        "Math.E" => consts::E,
        "Math.LN2" => consts::LN_2,
        "Math.LN10" => consts::LN_10,
        "Math.SQRT2" => consts::SQRT_2,
        _ => return None,
    })
}

impl<'a> Lowerer<'a> {
    pub(super) fn builtin(&mut self, path: &str) -> Flow<Val<'a>> {
        let is_intrinsic = self.frame.file.is_none() && INTRINSICS.contains(&path);
        match path {
            "undefined" => Ok(Val::undefined()),
            _ if let Some(number) = number_constant(path) => Ok(Expr::number(number).into()),
            _ if let Some(class) = ErrorClass::builtin(path) => Ok(Static::ErrorClass(class).into()),
            _ if is_intrinsic
                || OBJECTS.contains(&path)
                || FUNCTIONS.contains(&path)
                || numeric_function(path).is_some() =>
            {
                Ok(Static::Builtin(path.into()).into())
            }
            "Date" | "Math.random" | "crypto" | "performance" => self.unsupported(
                format!("`{path}` is not pure: it reads the clock or a random source"),
                "take the time in milliseconds, or the random draw, as a parameter",
            ),
            "console" | "fetch" | "process" | "globalThis" => {
                self.unsupported(format!("`{path}` is not pure"), "return what happened, and let the Worker act on it")
            }
            _ => self.unsupported(
                format!("`{path}` is outside the subset"),
                "compute it outside the pure core, and pass the result in",
            ),
        }
    }

    pub(super) fn call_builtin(&mut self, path: &str, arguments: Vec<Val<'a>>) -> Flow<Val<'a>> {
        let property = |kind| Ok(Static::Property { kind, arguments: arguments.clone() }.into());
        match path {
            "eutaxy.forall" => return property(PropertyKind::Forall),
            "eutaxy.total" => return property(PropertyKind::Total),
            "Array.from" => return self.array_from(arguments),
            "Object.freeze" if arguments.len() == 1 => return self.freeze(arguments[0].clone()),
            _ => {}
        }
        let all = arguments.into_iter().map(|argument| self.data(argument)).collect::<Flow<Vec<_>>>()?;
        let data = |at: usize| all.get(at).cloned().unwrap_or_else(|| build::undefined().into());
        let argument = |at: usize| data(at).expr;
        Ok(Val::from(match path {
            _ if let Some((op, true)) = numeric_function(path) => {
                self.of_numbers_only(argument(0), |x| build::op(op, [x]))
            }
            _ if let Some((op, false)) = numeric_function(path) => {
                build::op(op, [self.convert_to_number(argument(0))?])
            }
            "Math.min" | "Math.max" => {
                let (op, none) =
                    if path == "Math.min" { (Op::Min, f64::INFINITY) } else { (Op::Max, f64::NEG_INFINITY) };
                let numbers =
                    all.iter().map(|each| self.convert_to_number(each.expr.clone())).collect::<Flow<Vec<_>>>()?;
                numbers.into_iter().reduce(|a, b| build::op(op, [a, b])).unwrap_or(Expr::number(none))
            }
            "Math.pow" | "Math.imul" => {
                let (a, b) = (self.convert_to_number(argument(0))?, self.convert_to_number(argument(1))?);
                self.numeric(if path == "Math.pow" { Op::Pow } else { Op::Imul }, a, b)?
            }
            "eutaxy.isIntegerIn" => self.is_integer_in(argument(0), argument(1), data(2))?,
            "Number" if !all.is_empty() => self.by_kind(argument(0), |this, value| match value.ty {
                Type::BigInt => Ok(build::op(Op::ToNumber, [value])),
                _ => this.convert_to_number(value),
            })?,
            "String" if !all.is_empty() => self.convert_to_string(argument(0))?,
            "Boolean" => self.truthy(data(0).into()),
            "BigInt" => self.by_kind(argument(0), Self::convert_to_bigint)?,
            "Object.is" => self.equal(argument(0), argument(1), Op::SameValue)?,
            "Object.hasOwn" => return self.has_member(data(0), argument(1), true),
            "Object.keys" | "Object.values" | "Object.entries" => return self.listing(path, data(0)).map(Val::from),
            "Object.fromEntries" => return self.call_prelude("fromEntries", vec![data(0).into()]),
            "Array.of" => return Ok(self.new_tuple(all).into()),
            "Array.isArray" => {
                self.test(argument(0), &|ty| Some(matches!(ty, Type::Array(_) | Type::Tuple(_))), &mut |_, value| value)
            }
            "viewOf" => return Ok(Data::new(argument(1), Origin::mixed([&data(0).origin])).into()),
            "range" => build::op(Op::Range, [argument(0)]),
            "become" => {
                return self.replace_contents(&data(0), argument(1), &data(1).contents(), None).map(Val::from);
            }
            "unmodelled" => return self.unmodelled(&self.fixed_name(&argument(0)).unwrap_or_default().to_string()),
            _ => {
                return self.unsupported(
                    format!("calling `{path}` this way is outside the subset"),
                    "use a literal, or `Array.from`",
                );
            }
        }))
    }

    fn of_numbers_only(&mut self, value: Expr, test: impl Fn(Expr) -> Expr) -> Expr {
        let verdict = |member: &Type| (member.base() != Type::Number).then_some(false);
        self.test(value, &verdict, &mut |_, number| test(widen(number, &Type::Number)))
    }

    fn is_integer_in(&mut self, value: Expr, min: Expr, max: Data) -> Flow<Expr> {
        let (value, min) = (self.share(value), self.convert_to_number(min)?);
        let max = self.by_kind(max.expr, |this, max| match max.ty {
            Type::Undefined => Ok(Expr::number(f64::INFINITY)),
            _ => this.convert_to_number(max),
        })?;
        let is_unbounded = max.as_const() == Some(&f64::INFINITY.into());
        Ok(self.of_numbers_only(value, |n| {
            let at_most = if is_unbounded { Expr::boolean(true) } else { build::op(Op::Le, [n.clone(), max.clone()]) };
            let in_range = build::and(build::op(Op::Ge, [n.clone(), min.clone()]), at_most);
            build::and(build::op(Op::IsSafeInteger, [n]), in_range)
        }))
    }

    fn convert_to_bigint(&mut self, value: Expr) -> Flow<Expr> {
        match value.ty {
            Type::BigInt => Ok(value),
            Type::Null | Type::Undefined => self.throw("TypeError"),
            _ => {
                let number = self.convert_to_number(value).map(|number| self.share(number))?;
                self.require(build::op(Op::IsInteger, [number.clone()]), |this| this.throw("RangeError"))?;
                Ok(build::op(Op::ToBigInt, [number]))
            }
        }
    }

    fn array_from(&mut self, arguments: Vec<Val<'a>>) -> Flow<Val<'a>> {
        let source = self.data(arguments.first().cloned().unwrap_or_else(Val::undefined))?;
        let function = match (source.ty(), arguments.len()) {
            (Type::Record(fields), 2) if fields.len() == 1 && fields[0].name.is("length") => "generate",
            (Type::Record(_) | Type::Dict(_), _) => {
                return self.unsupported(
                    "this form of `Array.from` is outside the subset",
                    "write `Array.from({ length: n }, (_, i) => ...)`",
                );
            }
            (_, 1) => "copy",
            _ => "copyMapped",
        };
        self.call_prelude(function, arguments)
    }

    /// `Object.keys`, `values` or `entries`.
    fn listing(&mut self, path: &str, object: Data) -> Flow<Data> {
        let pick = |key: Expr, value: Expr| match path {
            "Object.keys" => key,
            "Object.values" => value,
            _ => build::tuple(vec![key, value]),
        };
        let listed = match object.ty() {
            Type::Record(_) if object.origin.keys_in_order && object.expr.as_const().is_some() => {
                let mut fields = build::fields_of(&object.expr);
                fields.sort_by_key(|field| field.name.as_array_index().unwrap_or(u32::MAX));
                build::tuple(fields.into_iter().map(|field| pick(build::literal(field.name), field.value)).collect())
            }
            Type::Dict(values) if **values == Type::Never => build::tuple(Vec::new()),
            Type::Dict(values) => {
                let element = self.variable("entry", Type::tuple([Type::String, (**values).clone()]));
                let pair = build::elements_of(&self.reference(element));
                let source = Source { array: build::op(Op::Entries, [object.expr.clone()]), element, index: None };
                let body = pick(pair[0].clone(), pair[1].clone());
                Expr::new(ExprKind::Each(Each { method: Method::Map, source, body }.into()))
            }
            ty => {
                let message = format!("the order of the keys of {} is not known here", describe(ty));
                return self.unsupported(message, "list the fields in an array");
            }
        };
        Ok(self.new_from(listed, [&object]))
    }

    pub(super) fn construct(&mut self, new: &'a NewExpr, hint: Option<&Type>) -> Flow<Val<'a>> {
        let arguments = new.args.as_deref().unwrap_or_default();
        let class = self.expr(&new.callee)?;
        let given: Option<Vec<_>> =
            new.type_args.iter().flat_map(|all| &all.params).map(|ty| self.hint(ty).map(Arc::new)).collect();
        let never = || Arc::new(Type::Never);
        let (empty, declared, fill) = match (class.as_static(), given.as_deref()) {
            (Some(Static::ErrorClass(class)), _) => return self.new_error(class, arguments),
            (Some(Static::Builtin(path)), given) if path == "Set" => {
                let declared = if let Some([element]) = given { Some(Type::Set(element.clone())) } else { None };
                (Expr::constant(Value::Set(Arc::default()), Type::Set(never())), declared, "addAll")
            }
            (Some(Static::Builtin(path)), given) if path == "Map" => {
                let declared =
                    if let Some([key, value]) = given { Some(Type::Map(key.clone(), value.clone())) } else { None };
                (Expr::constant(Value::Map(Arc::default()), Type::Map(never(), never())), declared, "setAll")
            }
            _ => {
                return self.unsupported(
                    "the subset has `new` for errors, `Set` and `Map` only",
                    "use a literal, or `Array.from`",
                );
            }
        };
        let empty = widen_if_possible(empty, declared.as_ref().or(hint).filter(|ty| ty.members().len() == 1));
        let contents = match arguments {
            [] => None,
            [only] if only.spread.is_none() && super::loops::iterator_call(&only.expr).is_some() => {
                Some(self.iterable(&only.expr)?)
            }
            [only] if only.spread.is_none() => Some(self.operand(&only.expr)?),
            _ => return self.unsupported("this takes one iterable", "pass an array"),
        };
        let collection = Data::new(empty, Origin::container(self.new_site(), [])).into();
        match contents {
            Some(contents) => self.call_prelude(fill, vec![collection, contents.into()]),
            None => Ok(collection),
        }
    }

    /// The length in `Array(n)` or `new Array(n)`, which has holes until it is filled.
    pub(super) fn array_of_holes(&self, expr: &'a ast::Expr, method: &ast::MemberProp) -> Option<&'a ast::Expr> {
        let (callee, arguments) = match bare(expr) {
            ast::Expr::New(new) => (&new.callee, new.args.as_deref()?),
            ast::Expr::Call(call) => (call.callee.as_expr()?, &call.args[..]),
            _ => return None,
        };
        let is_filled =
            property_name(method) == Some("fill") && self.is_global(callee) && callee.is_ident_ref_to("Array");
        arguments
            .first()
            .filter(|only| is_filled && arguments.len() == 1 && only.spread.is_none())
            .map(|only| &*only.expr)
    }
}
