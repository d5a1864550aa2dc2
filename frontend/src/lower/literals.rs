//! Array, object and template literals.

use eutaxy_ir::{Expr, FieldInit, JsString, Op, Type};
use swc_core::common::Spanned;
use swc_core::ecma::ast::{self, ExprOrSpread, ObjectLit, Prop, PropName, PropOrSpread, Tpl};

use super::members::describe;
use super::mutate::storing;
use super::origin::Origin;
use super::value::{Data, FunctionSource, Static, Val};
use super::widen::{common_type, join, widen};
use super::{Flow, Lowerer, build};
use crate::ast::{Contents, written_key};
use crate::syntax::js_string;

/// One evaluated member of an object literal.
struct Member<'a> {
    /// `None` for a spread.
    key: Option<Expr>,
    value: Val<'a>,
}

impl<'a> Lowerer<'a> {
    /// A new collection that holds the elements of `sources`.
    pub(super) fn new_from<'d>(&mut self, expr: Expr, sources: impl IntoIterator<Item = &'d Data>) -> Data {
        let parts: Vec<_> = sources.into_iter().map(|source| source.contents()).collect();
        self.new_holding(expr, &parts)
    }

    fn new_holding(&mut self, expr: Expr, contents: &[Origin]) -> Data {
        let keys_in_order = contents.iter().all(|origin| origin.keys_in_order);
        Data::new(expr, Origin { keys_in_order, ..Origin::container(self.new_site(), contents) })
    }

    pub(super) fn new_tuple(&mut self, elements: Vec<Data>) -> Data {
        let (exprs, origins): (Vec<_>, Vec<_>) = elements.into_iter().map(|data| (data.expr, data.origin)).unzip();
        self.new_holding(build::tuple(exprs), &origins)
    }

    /// A tuple, unless something is spread.
    pub(super) fn array_literal(&mut self, elements: &[&'a ExprOrSpread], hint: Option<&Type>) -> Flow<Data> {
        let is_array = |member: &&Type| matches!(member, Type::Array(_));
        let element_hint = hint.and_then(|hint| hint.members().iter().find(is_array)?.children().pop());
        let parts = self.in_order(elements.iter().copied(), |this, element| match element.spread {
            // Copied at once, since a later element may change what was spread.
            Some(_) => this.iterable(&element.expr).map(|all| this.new_from(all.expr.clone(), [&all]).into()),
            None => this.expr_as(&element.expr, element_hint),
        })?;
        let parts = parts.into_iter().map(|part| self.data(part)).collect::<Flow<Vec<_>>>()?;
        if elements.iter().all(|element| element.spread.is_none()) {
            return Ok(self.new_tuple(parts));
        }
        let pieces = parts.into_iter().zip(elements).map(|(part, element)| match element.spread {
            Some(_) => part,
            None => self.new_tuple(vec![part]),
        });
        let pieces: Vec<_> = pieces.collect();
        Ok(self.concatenated(&pieces, element_hint))
    }

    /// A new array of the elements of arrays and tuples.
    pub(super) fn concatenated(&mut self, pieces: &[Data], element_hint: Option<&Type>) -> Data {
        let first_array = pieces.iter().map(Data::ty).find(|ty| matches!(ty, Type::Array(_))).cloned();
        let joined = Type::array(join(pieces.iter().flat_map(|piece| piece.ty().children()).cloned()));
        let mut candidates = first_array.into_iter().chain(element_hint.cloned().map(Type::array));
        let ty =
            candidates.find(|ty| pieces.iter().all(|piece| super::widen::can_widen(&piece.expr, ty))).unwrap_or(joined);
        let whole =
            pieces.iter().map(|piece| widen(piece.expr.clone(), &ty)).reduce(|a, b| build::op(Op::Concat, [a, b]));
        self.new_from(whole.unwrap_or_else(|| build::array(Vec::new(), &Type::Never)), pieces)
    }

    /// What `concat` and `flatMap` make of a value: an array's elements, or else the value alone.
    pub(super) fn flattened(&mut self, value: Data) -> Flow<Data> {
        let is_array = |ty: &Type| matches!(ty, Type::Array(_) | Type::Tuple(_));
        let array = self.cases(value, None, is_array, |this, value| {
            let array = if value.ty().members().iter().all(is_array) { value } else { this.new_tuple(vec![value]) };
            this.as_array(array).map(Val::from)
        })?;
        self.data(array).and_then(|array| self.as_array(array))
    }

    pub(super) fn template(&mut self, template: &'a Tpl) -> Flow<Expr> {
        let texts = template.quasis.iter().map(|quasi| quasi.cooked.as_ref().map(js_string).unwrap_or_default());
        let mut whole = build::string("");
        for (at, text) in texts.enumerate() {
            if template.exprs.is_empty() {
                return Ok(build::literal(text));
            }
            whole = build::op(Op::Concat, [whole, build::string(text)]);
            if let Some(part) = template.exprs.get(at) {
                let part = self
                    .operand(part)
                    .and_then(|value| self.at_node(part.span(), |this| this.convert_to_string(value.expr)))?;
                whole = build::op(Op::Concat, [whole, part]);
            }
        }
        Ok(whole)
    }

    pub(super) fn key(&mut self, key: &'a PropName) -> Flow<Expr> {
        match (key, written_key(key)) {
            (PropName::Computed(computed), _) => Ok(self.operand(&computed.expr)?.expr),
            (_, Some(name)) if !name.is("__proto__") => Ok(build::literal(name)),
            _ => self.unsupported("`__proto__` sets the prototype", "use another name"),
        }
    }

    pub(super) fn object_literal(&mut self, object: &'a ObjectLit, hint: Option<&Type>) -> Flow<Val<'a>> {
        let mut keys = Vec::new();
        let values = self.in_order(&object.props, |this, property| {
            let member = this.at_node(property.span(), |this| this.object_member(property, hint))?;
            keys.push(member.key);
            Ok(member.value)
        })?;
        if values.iter().any(|value| value.as_static().is_some()) {
            let names = keys.iter().map(|key| self.fixed_name(key.as_ref()?)).collect::<Option<Vec<_>>>();
            return match names.filter(|_| !Contents::of(object).uses_this) {
                Some(names) => Ok(Static::Object(
                    names.into_iter().zip(values).map(|(name, value)| (name, self.hold(value))).collect(),
                )
                .into()),
                None => {
                    self.unsupported("an object of functions must have fixed keys and no `this`", "use plain functions")
                }
            };
        }
        let members =
            keys.into_iter().zip(values).map(|(key, value)| Ok((key, self.data(value)?))).collect::<Flow<Vec<_>>>()?;
        self.assemble(&members, hint)
    }

    fn object_member(&mut self, property: &'a PropOrSpread, hint: Option<&Type>) -> Flow<Member<'a>> {
        let property = match property {
            PropOrSpread::Prop(property) => &**property,
            PropOrSpread::Spread(spread) => {
                // No longer the same object: a later member may change the one that was spread.
                let mut copy = self.operand(&spread.expr)?;
                let root = copy.origin.site_at(&[]);
                copy.origin.owned.retain(|(path, _)| !path.is_empty());
                copy.origin.reached.retain(|site| Some(*site) != root);
                return Ok(Member { key: None, value: self.share_data(copy).into() });
            }
        };
        let (key, value) = match property {
            Prop::Shorthand(name) => (build::literal(name.sym.as_str()), self.name(name)?),
            Prop::Method(method) => {
                (self.key(&method.key)?, self.closure(FunctionSource::Function(&method.function), None))
            }
            Prop::KeyValue(pair) => {
                let key = self.key(&pair.key)?;
                let in_hint = |member: &Type| Some(member.field(&self.fixed_name(&key)?)?.ty.clone());
                let hint = hint.map(|hint| Type::union(hint.members().iter().filter_map(in_hint)));
                (key, self.expr_as(&pair.value, hint.as_ref())?)
            }
            _ => return self.unsupported("getters and setters are outside the subset", "use a field or a function"),
        };
        Ok(Member { key: Some(key), value })
    }

    /// Splits until every spread is of one kind of object and every key is fixed or else any string.
    fn assemble(&mut self, members: &[(Option<Expr>, Data)], hint: Option<&Type>) -> Flow<Val<'a>> {
        let spread_kind = |ty: &Type| (!ty.is_primitive() || ty.base() == Type::String).then(|| ty.base());
        let is_choice =
            |key: &Expr| self.fixed_name(key).is_none() && key.ty.members().iter().all(|ty| ty.only_value().is_some());
        let has_dictionary = members.iter().any(|(key, value)| key.is_none() && matches!(value.ty(), Type::Dict(_)));
        let undecided = members.iter().position(|(key, value)| match key {
            Some(key) => is_choice(key) && !has_dictionary,
            None => value.ty().members().iter().any(|ty| spread_kind(ty) != spread_kind(&value.ty().members()[0])),
        });
        let Some(at) = undecided else {
            let is_dynamic =
                has_dictionary || members.iter().flat_map(|(key, _)| key).any(|key| self.fixed_name(key).is_none());
            return if is_dynamic { self.dictionary(members) } else { self.record(members) }.map(Val::from);
        };
        let mut members: Vec<_> =
            members.iter().map(|(key, value)| (key.clone(), self.share_data(value.clone()))).collect();
        match members[at].clone() {
            (Some(key), _) => self.cases(key.into(), hint, Type::clone, |this, key| {
                members[at].0 = Some(key.expr);
                this.assemble(&members, hint)
            }),
            (None, spread) => self.cases(spread, hint, spread_kind, |this, spread| {
                members[at].1 = spread;
                this.assemble(&members, hint)
            }),
        }
    }

    fn record(&mut self, members: &[(Option<Expr>, Data)]) -> Flow<Data> {
        let mut fields: Vec<FieldInit> = Vec::new();
        let mut origin = Origin::container(self.new_site(), []);
        let mut keys_in_order = true;
        for (key, value) in members {
            keys_in_order &= value.origin.keys_in_order && (key.is_some() || value.expr.as_const().is_some());
            let given = match (key.as_ref().and_then(|key| self.fixed_name(key)), value.ty()) {
                (Some(name), _) => {
                    vec![(FieldInit { name, value: value.expr.clone(), present: None }, value.origin.clone())]
                }
                (None, Type::Record(_)) => {
                    let with_origin =
                        |field: FieldInit| (field.clone(), value.part(field.value, Some(&field.name)).origin);
                    build::fields_of(&value.expr).into_iter().map(with_origin).collect()
                }
                (None, ty) if ty.is_primitive() && !build::contains(&ty.base(), &Type::String) => Vec::new(),
                (None, ty) => {
                    return self
                        .unsupported(format!("this spreads {} into an object", describe(ty)), "list the fields");
                }
            };
            for (field, mut stored) in given {
                if field.present.is_some() {
                    stored.owned.clear();
                }
                origin.store(&stored, Some(std::slice::from_ref(&field.name)));
                match fields.iter_mut().find(|earlier| earlier.name == field.name) {
                    Some(earlier) => *earlier = overriding(earlier, field),
                    None => fields.push(field),
                }
            }
        }
        Ok(Data::new(build::record(fields), Origin { keys_in_order, ..origin }))
    }

    fn dictionary(&mut self, members: &[(Option<Expr>, Data)]) -> Flow<Data> {
        let (start, entries) = match members {
            [(None, first), rest @ ..] => (first.expr.clone(), rest),
            _ => (build::record(Vec::new()), members),
        };
        let mut dictionary = self.as_dictionary(start)?;
        for (key, value) in entries {
            let Some(key) = key else {
                return self.unsupported(
                    "with keys that may be any string, only the first member can be a spread",
                    "use a Map",
                );
            };
            let (widened, stored) = storing(dictionary, value.expr.clone());
            dictionary = build::op(Op::Put, [widened, self.convert_to_string(key.clone())?, stored]);
        }
        let origin = Origin::container(self.new_site(), members.iter().map(|(_, value)| &value.origin));
        Ok(Data::new(dictionary, origin))
    }

    pub(super) fn record_of(&mut self, fields: Vec<(JsString, Data)>) -> Flow<Data> {
        self.record(&fields.into_iter().map(|(name, value)| (Some(build::literal(name)), value)).collect::<Vec<_>>())
    }

    pub(super) fn literal(&mut self, literal: &'a ast::Lit) -> Flow<Val<'a>> {
        Ok(Val::from(match literal {
            ast::Lit::Num(number) => build::literal(number.value),
            ast::Lit::Str(text) => build::literal(js_string(&text.value)),
            ast::Lit::Bool(value) => build::literal(value.value),
            ast::Lit::BigInt(value) => build::literal((*value.value).clone()),
            ast::Lit::Null(_) => build::literal(eutaxy_ir::Value::Null),
            ast::Lit::Regex(regex) if let Some(regex) = crate::regex::parse_regex(&regex.exp, &regex.flags) => {
                return Ok(Static::Regex(regex.into()).into());
            }
            _ => {
                let help = "use classes, groups, `|` and repetition, with `^` and `$` at the ends and no flag but `i`, `s` or `u`";
                return self.unsupported("this regular expression is outside the subset", help);
            }
        }))
    }
}

/// A spread field replaces an earlier one only where it is present.
fn overriding(earlier: &FieldInit, later: FieldInit) -> FieldInit {
    let Some(present) = later.present else { return later };
    let ty = common_type([&later.value, &earlier.value], None);
    FieldInit {
        name: later.name,
        value: build::branch(present.clone(), widen(later.value, &ty), widen(earlier.value.clone(), &ty)),
        present: earlier.present.clone().map(|earlier| build::or(present, earlier)),
    }
}
