//! Reading members, and splitting on what kind of value something is.

use eutaxy_ir::{Expr, ExprKind, JsString, Op, Type, Value};
use indexmap::IndexMap;
use swc_core::ecma::ast::{self, MemberProp};

use super::flow::Label;
use super::value::{Data, Static, Val};
use super::widen::{join, widen};
use super::{Flow, Lowerer, build};
use crate::names::{Space, lookup_export};

/// What `Object.prototype` gives every object.
const INHERITED: [&str; 12] = [
    "constructor",
    "__proto__",
    "toString",
    "valueOf",
    "hasOwnProperty",
    "isPrototypeOf",
    "propertyIsEnumerable",
    "toLocaleString",
    "__defineGetter__",
    "__defineSetter__",
    "__lookupGetter__",
    "__lookupSetter__",
];

pub fn is_inherited(name: &JsString) -> bool {
    INHERITED.iter().any(|inherited| name.is(inherited))
}

/// Whether a string is one of those names.
pub fn names_inherited(key: &Expr) -> Expr {
    build::any(INHERITED.map(|name| build::op(Op::Eq, [key.clone(), build::string(name)])))
}

pub fn is_nullish(ty: &Type) -> bool {
    matches!(ty, Type::Null | Type::Undefined)
}

type Case<'c, 'a> = &'c mut dyn FnMut(&mut Lowerer<'a>, Data) -> Flow<Val<'a>>;

impl<'a> Lowerer<'a> {
    /// Lowers `case` once for each group of the value's members, as `group` sorts them, and joins the results.
    pub(super) fn cases<K: Eq + std::hash::Hash>(
        &mut self,
        value: Data,
        hint: Option<&Type>,
        group: impl Fn(&Type) -> K,
        mut case: impl FnMut(&mut Self, Data) -> Flow<Val<'a>>,
    ) -> Flow<Val<'a>> {
        let groups = |ty: &Type| {
            let mut groups: IndexMap<K, Vec<Type>> = IndexMap::new();
            ty.members().iter().for_each(|member| groups.entry(group(member)).or_default().push(member.clone()));
            groups.into_values().map(Type::union).collect()
        };
        self.split(value, hint, &groups, &mut case)
    }

    fn split(
        &mut self,
        value: Data,
        hint: Option<&Type>,
        groups: &dyn Fn(&Type) -> Vec<Type>,
        case: Case<'_, 'a>,
    ) -> Flow<Val<'a>> {
        let expr = self.env.facts.refine(build::precise(value.expr.clone()));
        if groups(&expr.ty).len() <= 1 {
            return case(self, value.as_expr(expr));
        }
        // A lookup is "the element, or else undefined": its own test serves, and no union is built.
        if let ExprKind::If { condition, then, otherwise } = &expr.kind {
            let sides = [then, otherwise].map(|side| build::precise((**side).clone()));
            if sides.iter().any(|side| side.ty == Type::Undefined) {
                return self.choose((**condition).clone(), hint, |this, taken| {
                    this.split(value.as_expr(sides[usize::from(!taken)].clone()), hint, groups, case)
                });
            }
        }
        let value = value.as_expr(self.share(expr));
        self.block("next", hint, |this, label| this.split_from(&value, &groups(value.ty()), label, case))
    }

    fn split_from(&mut self, value: &Data, groups: &[Type], label: Label, case: Case<'_, 'a>) -> Flow<Val<'a>> {
        let is_last = groups.len() == 1;
        let test = build::is(&value.expr, |member| is_last || build::contains(&groups[0], member));
        self.fork(test, label, &mut |this, taken| match taken {
            true => case(this, value.as_expr(build::narrow(&value.expr, &groups[0]))),
            false => this.split_from(value, &groups[1..], label, case),
        })
    }

    /// Goes on where the value is neither null nor undefined; elsewhere it throws, as using one does.
    pub(super) fn require_object(&mut self, value: Data) -> Flow<Data> {
        let checked = self.cases(value, None, is_nullish, |this, value| {
            if value.ty().members().iter().any(is_nullish) { this.throw("TypeError") } else { Ok(value.into()) }
        })?;
        self.data(checked)
    }

    /// An array or tuple, or a union of them, as one array type.
    pub(super) fn as_array(&mut self, value: Data) -> Flow<Data> {
        let members = value.ty().members();
        if !members.iter().all(|member| matches!(member, Type::Array(_) | Type::Tuple(_))) {
            return self
                .unsupported(format!("an array is needed here, not {}", describe(value.ty())), "test for it first");
        }
        let ty = match value.ty() {
            Type::Array(_) => return Ok(value),
            _ => Type::array(join(members.iter().flat_map(Type::children).cloned())),
        };
        Ok(value.as_expr(widen(value.expr.clone(), &ty)))
    }

    pub(super) fn property_key(&mut self, property: &'a MemberProp) -> Flow<Expr> {
        match property {
            MemberProp::Ident(name) => Ok(build::literal(name.sym.as_str())),
            MemberProp::Computed(computed) => Ok(self.operand(&computed.expr)?.expr),
            MemberProp::PrivateName(_) => {
                self.unsupported("private fields are outside the subset", "use plain objects")
            }
        }
    }

    /// Evaluates the key of `object[key]`, and gives both.
    pub(super) fn with_key(&mut self, object: Val<'a>, member: &'a ast::MemberExpr) -> Flow<(Val<'a>, Expr)> {
        let held = self.hold(object);
        let key = self.property_key(&member.prop)?;
        Ok((self.release(held)?, key))
    }

    /// The property name that a key surely stands for.
    pub(super) fn fixed_name(&self, key: &Expr) -> Option<JsString> {
        Some(match key.as_const().cloned().or_else(|| key.ty.only_value())? {
            Value::String(name) => name,
            Value::Number(index) => eutaxy_ir::number::to_string(index).as_str().into(),
            Value::BigInt(index) => index.to_string().as_str().into(),
            other if key.ty.is_primitive() => other.to_string().as_str().into(),
            _ => return None,
        })
    }

    pub(super) fn member(&mut self, object: Val<'a>, key: Expr) -> Flow<Val<'a>> {
        let object = match object {
            Val::Static(object) => return self.static_member(&object, &key),
            Val::Data(object) => object,
        };
        let key = if object.ty().members().len() > 1 { self.share(key) } else { key };
        self.cases(
            object,
            None,
            |ty| (!is_nullish(ty)).then(|| ty.base()),
            |this, object| {
                if object.ty().members().iter().any(is_nullish) {
                    return this.throw("TypeError");
                }
                let is_indexed = !matches!(object.ty(), Type::Record(_) | Type::Dict(_));
                let object =
                    if this.fixed_name(&key).is_some() && !is_indexed { object } else { this.share_data(object) };
                // Each fixed key of a record is its own case; an array's numeric keys are one.
                let is_record = matches!(object.ty(), Type::Record(_));
                let group = |ty: &Type| {
                    if is_record || (is_indexed && ty.base() != Type::Number) { ty.clone() } else { ty.base() }
                };
                this.cases(key.clone().into(), None, group, |this, key| this.own_member(&object, key.expr))
            },
        )
    }

    /// Neither `object` nor `key` is a union of different kinds.
    fn own_member(&mut self, object: &Data, key: Expr) -> Flow<Val<'a>> {
        let name = self.fixed_name(&key);
        let is_named = |wanted: &str| name.as_ref().is_some_and(|name| name.is(wanted));
        let whole = || widen(object.expr.clone(), &object.ty().base());
        match (object.ty().base(), &name) {
            (Type::Record(_), Some(name)) => self.record_field(object, name),
            (Type::Record(_), None) => self.record_lookup(object, key),
            (Type::Dict(_), _) => {
                let key = self.convert_to_string(key)?;
                let key = self.share(key);
                let present = self.env.facts.refine(build::op(Op::Has, [whole(), key.clone()]));
                self.choose(present, None, |this, is_own| match is_own {
                    true => this.looked_up(object, key.clone()),
                    false => this.missing_member(&key),
                })
            }
            (Type::Tuple(types), _) if is_named("length") => Ok(Expr::number(types.len() as f64).into()),
            (Type::String | Type::Array(_), _) if is_named("length") => Ok(build::op(Op::Length, [whole()]).into()),
            (Type::Set(_) | Type::Map(..), _) if is_named("size") => Ok(build::op(Op::Length, [whole()]).into()),
            (Type::Tuple(_), Some(name)) if let Some(at) = name.as_array_index() => {
                let element =
                    build::elements_of(&object.expr).into_iter().nth(at as usize).unwrap_or_else(build::undefined);
                Ok(object.part(self.env.facts.refine(element), None).into())
            }
            (Type::String | Type::Array(_) | Type::Tuple(_), _) if key.ty.base() == Type::Number => {
                let sequence = if object.ty().is_primitive() { whole().into() } else { self.as_array(object.clone())? };
                let index = self.share(widen(key, &Type::Number));
                let walk = self
                    .walks
                    .iter()
                    .rfind(|walk| build::same(&walk.index, &index) && build::same(&walk.array, &sequence.expr));
                match walk {
                    Some(walk) => Ok(sequence.part(self.env.facts.refine(walk.element.clone()), None).into()),
                    None => self.lookup(&sequence, index),
                }
            }
            (Type::String | Type::Array(_) | Type::Tuple(_), _) if is_nullish(&key.ty) => Ok(Val::undefined()),
            (ty, Some(name)) => self.unsupported(
                format!("`{name}` of {} is outside the subset", describe(&ty)),
                "the subset's page lists the members that the provers know",
            ),
            (ty, None) => {
                self.unsupported(format!("this key of {} is not a number", describe(&ty)), "index by a number")
            }
        }
    }

    /// The value at a key or index, or `undefined`.
    pub(super) fn lookup(&mut self, collection: &Data, key: Expr) -> Flow<Val<'a>> {
        let present = self.env.facts.refine(build::op(Op::Has, [collection.expr.clone(), key.clone()]));
        self.choose(present, None, |this, is_present| match is_present {
            true => this.looked_up(collection, key.clone()),
            false => Ok(Val::undefined()),
        })
    }

    fn looked_up(&mut self, collection: &Data, key: Expr) -> Flow<Val<'a>> {
        if collection.ty().children().last() == Some(&&Type::Never) {
            return Ok(Val::undefined());
        }
        let found = self.env.facts.refine(build::op(Op::Get, [collection.expr.clone(), key]));
        Ok(collection.part(found, None).into())
    }

    fn missing_member(&mut self, key: &Expr) -> Flow<Val<'a>> {
        let reason = "a key such as `constructor` that every object inherits";
        self.require(build::not(names_inherited(key)), |this| this.unmodelled(reason))?;
        Ok(Val::undefined())
    }

    fn record_field(&mut self, record: &Data, name: &JsString) -> Flow<Val<'a>> {
        match record.ty().field(name) {
            Some(field) if !(field.optional && is_inherited(name)) => {
                Ok(record.part(self.env.facts.refine(build::field(&record.expr, name)), Some(name)).into())
            }
            _ if is_inherited(name) => self.unsupported(format!("every object inherits `{name}`"), "use another name"),
            _ => Ok(Val::undefined()),
        }
    }

    /// By a key that may be any string or number.
    fn record_lookup(&mut self, record: &Data, key: Expr) -> Flow<Val<'a>> {
        let key = if key.ty == Type::Number { key } else { self.convert_to_string(key)? };
        let key = self.share(key);
        self.block("next", None, |this, found| {
            for field in build::fields_of(&record.expr) {
                let Some(matches) = key_matches(&key, &field.name) else { continue };
                this.require(build::not(matches), |this| {
                    this.record_field(record, &field.name).and_then(|value| this.jump(found, value))
                })?;
            }
            if key.ty == Type::Number { Ok(Val::undefined()) } else { this.missing_member(&key) }
        })
    }

    fn static_member(&mut self, object: &Static<'a>, key: &Expr) -> Flow<Val<'a>> {
        let Some(name) = self.fixed_name(key) else {
            return self
                .unsupported("which function this is depends on the key", "call it in place, or use a `switch`");
        };
        match object {
            Static::Builtin(path) => self.builtin(&format!("{path}.{name}")),
            Static::Namespace(file) => {
                self.meaning(lookup_export(self.db, *file, name.to_string(), Space::Value), &name.to_string())
            }
            Static::Object(members) => match members.iter().rfind(|(member, _)| *member == name) {
                Some((_, slot)) => Ok(match self.read(*slot)? {
                    Val::Data(mut data) => {
                        data.origin.owned.clear();
                        data.into()
                    }
                    function => function,
                }),
                None => self.missing_member(&build::string(name)),
            },
            Static::Error(_) => self.unsupported(
                format!("an error's `{name}` is outside the subset"),
                "tell errors apart with `instanceof`, or return a result object",
            ),
            _ => self.unsupported(format!("`{name}` is outside the subset here"), "use plain data and plain calls"),
        }
    }

    /// `key in object`, or with `own` `Object.hasOwn(object, key)`.
    pub(super) fn has_member(&mut self, object: Data, key: Expr, own: bool) -> Flow<Val<'a>> {
        if let (Type::Array(_), Type::Number) = (object.ty(), &key.ty) {
            return Ok(build::op(Op::Has, [object.expr, key]).into());
        }
        let key = match self.fixed_name(&key) {
            Some(name) => build::string(name),
            None => self.convert_to_string(key).map(|key| self.share(key))?,
        };
        let inherited = if own { Expr::boolean(false) } else { names_inherited(&key) };
        self.cases(object, None, Type::clone, |this, object| {
            let object = this.share(object.expr);
            let is_own = match &object.ty {
                Type::Dict(_) => build::op(Op::Has, [object, key.clone()]),
                Type::Record(fields) => build::any(fields.iter().filter_map(|field| {
                    Some(build::and(key_matches(&key, &field.name)?, build::has_field(&object, &field.name)))
                })),
                ty if is_nullish(ty) || (ty.is_primitive() && !own) => return this.throw("TypeError"),
                ty => {
                    return this.unsupported(
                        format!("the keys of {} are outside the subset", describe(ty)),
                        "test a tag field",
                    );
                }
            };
            Ok(build::or(is_own, inherited.clone()).into())
        })
    }
}

/// Whether a string or number names the field; `None` if no number can.
fn key_matches(key: &Expr, name: &JsString) -> Option<Expr> {
    if key.ty == Type::String {
        return Some(build::op(Op::Eq, [key.clone(), build::string(name.clone())]));
    }
    let number = name.to_string().parse().ok().filter(|number| name.is(&eutaxy_ir::number::to_string(*number)))?;
    Some(if f64::is_nan(number) {
        build::op(Op::IsNaN, [key.clone()])
    } else {
        build::op(Op::Eq, [key.clone(), Expr::number(number)])
    })
}

/// For messages.
pub fn describe(ty: &Type) -> String {
    let one = |member: &Type| match member {
        Type::Bool => "a boolean",
        Type::Number => "a number",
        Type::BigInt => "a bigint",
        Type::String => "a string",
        Type::Null => "null",
        Type::Undefined => "undefined",
        Type::Array(_) | Type::Tuple(_) => "an array",
        Type::Set(_) => "a Set",
        Type::Map(..) => "a Map",
        _ => "an object",
    };
    ty.base().members().iter().map(one).collect::<indexmap::IndexSet<_>>().into_iter().collect::<Vec<_>>().join(" or ")
}
