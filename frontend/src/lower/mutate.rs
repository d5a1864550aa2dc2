//! Changing an object that the function itself created.

use std::rc::Rc;

use eutaxy_ir::{Diagnostic, Expr, FieldInit, JsString, Op, Type, Value};

use super::members::is_inherited;
use super::origin::{Origin, Site};
use super::value::{Binding, Data, Val};
use super::widen::{as_dictionary, common_type, join_two, widen};
use super::{Flow, Lowerer, build};

impl<'a> Lowerer<'a> {
    /// Makes `object` equal `contents` for everything that holds it. `stored` went into it, as `field` if that is known.
    pub(super) fn replace_contents(
        &mut self,
        object: &Data,
        contents: Expr,
        stored: &Origin,
        field: Option<&JsString>,
    ) -> Flow<Data> {
        let site = self.own_site(object)?;
        if stored.reached.contains(&site) {
            return self.unsupported("this may put an object inside itself", "store a copy");
        }
        let holders: Vec<_> =
            self.env.bindings.iter().filter_map(|(slot, binding)| Some((*slot, binding.data()?.clone()))).collect();
        let holders: Vec<_> = holders.into_iter().filter(|(_, holder)| holder.origin.reached.contains(&site)).collect();
        let contents = self.share(contents);
        for (slot, mut holder) in holders {
            let path = holder.origin.path_of(site).cloned();
            let whole = self.env.facts.refine(holder.expr.clone());
            let Some((path, changed)) =
                path.and_then(|path| Some((path.clone(), replaced_at(&whole, &path, &contents)?)))
            else {
                let binding = Binding { value: Err(self.lost_by_alias(&self.slots[slot.0].name)), since: self.cursor };
                self.env.bindings.insert(slot, Rc::new(binding));
                continue;
            };
            holder.origin.store(stored, field.map(|field| [path, vec![field.clone()]].concat()).as_deref());
            self.assign(slot, Data::new(changed, holder.origin).into());
        }
        let mut origin = object.origin.clone();
        origin.store(stored, field.map(std::slice::from_ref));
        Ok(Data::new(contents, origin))
    }

    /// Changing a frozen object throws, which is not modelled: under no name is it the function's own any longer.
    pub(super) fn freeze(&mut self, value: Val<'a>) -> Flow<Val<'a>> {
        let Val::Data(mut object) = value else { return Ok(value) };
        let site = self.own_site(&object)?;
        for binding in self.env.bindings.values_mut() {
            if let Some(mut holder) = binding.data().filter(|holder| holder.origin.reached.contains(&site)).cloned() {
                holder.origin.owned.clear();
                *binding = Rc::new(Binding { value: Ok(holder.into()), since: self.cursor });
            }
        }
        object.origin.owned.clear();
        Ok(object.into())
    }

    fn own_site(&self, object: &Data) -> Flow<Site> {
        match object.origin.site_at(&[]) {
            Some(site) => Ok(site),
            None => self.unsupported(
                "this changes an object that others may hold: an argument, a module's constant or an element of an array",
                "change a copy that this function makes, such as `{ ...x }` or `[...xs]`",
            ),
        }
    }

    fn lost_by_alias(&self, name: &str) -> Diagnostic {
        let holder = if name == super::TEMPORARY { "a value still in use".into() } else { format!("`{name}`") };
        let message = format!("this changes an object that {holder} may hold too (mutation through an alias)");
        self.diagnostic(message, "build a new object instead, or finish changing it before storing it")
    }

    /// `object[key] = value`, or with no value `delete object[key]`.
    pub(super) fn set_member(&mut self, object: Data, key: Expr, value: Option<Data>) -> Flow<()> {
        let object = self.require_object(object)?;
        let set = |this: &mut Self, object: Data| {
            let is_fixed = |ty: &Type| ty.only_value().is_some();
            let key = build::precise(key.clone());
            match (object.ty(), &value) {
                (Type::Record(_), _) if key.as_const().is_some() || key.ty.members().iter().all(is_fixed) => {
                    return this.cases(key.into(), None, Type::clone, |this, key| {
                        let name = this.fixed_name(&key.expr).unwrap_or_default();
                        this.set_field(&object, &name, value.as_ref()).map(Val::from)
                    });
                }
                (Type::Record(_) | Type::Dict(_), _) => this.set_entry(&object, key, value.as_ref()),
                (Type::Array(_) | Type::Tuple(_), Some(value)) if key.ty.fits(&Type::Number.or_undefined()) => {
                    let index = this.convert_to_number(key)?;
                    this.set_element(&object, index, value)
                }
                _ => this.unsupported("this change is outside the subset", "build a new value instead"),
            }
            .map(Val::from)
        };
        self.cases(object, None, Type::clone, |this, object| set(this, object).map(|_| Val::undefined())).map(drop)
    }

    fn set_field(&mut self, record: &Data, name: &JsString, value: Option<&Data>) -> Flow<Data> {
        if is_inherited(name) {
            return self.unsupported(format!("every object inherits `{name}`"), "use another name, or a Map");
        }
        let contents = with_field(&record.expr, name, value.map(|value| value.expr.clone()));
        self.replace_contents(
            record,
            contents,
            &value.map(|value| value.origin.clone()).unwrap_or_default(),
            Some(name),
        )
    }

    fn set_entry(&mut self, object: &Data, key: Expr, value: Option<&Data>) -> Flow<Data> {
        let key = self.convert_to_string(key)?;
        let key = self.share(key);
        let dictionary = self.as_dictionary(object.expr.clone())?;
        // An entry under a computed key may replace any field whose object was being followed.
        if object.origin.owned.len() > 1 {
            return self.unsupported("this may replace any of the object's fields", "use a Map");
        }
        let Some(value) = value else {
            return self.replace_contents(object, build::op(Op::Remove, [dictionary, key]), &Origin::default(), None);
        };
        let is_ordinary = build::not(build::op(Op::Eq, [key.clone(), build::string("__proto__")]));
        self.require(is_ordinary, |this| this.unmodelled("an assignment to `__proto__`"))?;
        let (dictionary, stored) = storing(dictionary, value.expr.clone());
        self.replace_contents(object, build::op(Op::Put, [dictionary, key, stored]), &value.origin, None)
    }

    pub(super) fn as_dictionary(&self, object: Expr) -> Flow<Expr> {
        match (&object.ty, as_dictionary(&object)) {
            (Type::Dict(_), _) => Ok(object),
            (_, Some(ty)) => Ok(widen(object, &ty)),
            _ => self.unsupported("this object has fixed fields, and this key may be any string", "use a Map"),
        }
    }

    fn set_element(&mut self, object: &Data, index: Expr, value: &Data) -> Flow<Data> {
        let mut elements = build::elements_of(&object.expr);
        if let Some(Value::Number(at)) = index.as_const()
            && let Some(element) = elements.get_mut(*at as usize).filter(|_| *at >= 0.0 && at.fract() == 0.0)
        {
            *element = value.expr.clone();
            return self.replace_contents(object, build::tuple(elements), &value.origin, None);
        }
        let (array, stored) = storing(self.as_array(object.clone())?.expr, value.expr.clone());
        let array = self.share(array);
        let contents = self.choose(build::op(Op::Has, [array.clone(), index.clone()]), None, |this, is_inside| {
            if is_inside {
                return Ok(build::op(Op::Put, [array.clone(), index.clone(), stored.clone()]).into());
            }
            let is_next = build::op(Op::Eq, [index.clone(), build::op(Op::Length, [array.clone()])]);
            this.require(is_next, |this| this.unmodelled("a write outside an array"))?;
            Ok(build::op(Op::Concat, [array.clone(), build::array(vec![stored.clone()], &stored.ty)]).into())
        })?;
        let contents = self.data(contents)?.expr;
        self.replace_contents(object, contents, &value.origin, None)
    }
}

/// A collection and a value, widened so that the value is of the type of its elements (a map's or dictionary's values).
pub fn storing(collection: Expr, value: Expr) -> (Expr, Expr) {
    let element = common_with(collection.ty.children().pop().unwrap_or(&Type::Never), &value);
    let ty = match &collection.ty {
        Type::Set(_) => Type::Set(element.clone().into()),
        Type::Dict(_) => Type::Dict(element.clone().into()),
        Type::Map(key, _) => Type::Map(key.clone(), element.clone().into()),
        _ => Type::array(element.clone()),
    };
    (widen(collection, &ty), widen(value, &element))
}

/// A map or set and a key, widened so that the key is of the type of its keys.
pub fn keyed(collection: Expr, key: Expr) -> (Expr, Expr) {
    let Type::Map(keys, values) = &collection.ty else { return storing(collection, key) };
    let keys = common_with(keys, &key);
    let ty = Type::Map(keys.clone().into(), values.clone());
    (widen(collection, &ty), widen(key, &keys))
}

fn common_with(ty: &Type, value: &Expr) -> Type {
    if super::widen::can_widen(value, ty) { ty.clone() } else { join_two(ty, &value.ty) }
}

/// The record with a field set or removed. Its type stays the same where the value allows.
pub fn with_field(record: &Expr, name: &JsString, value: Option<Expr>) -> Expr {
    let mut fields = build::fields_of(record);
    let at = fields.iter().position(|field| field.name == *name).map_or(fields.len()..fields.len(), |at| at..at + 1);
    fields.splice(at, value.map(|value| FieldInit { name: name.clone(), value, present: None }));
    let changed = build::record(fields);
    let ty = common_type([&changed, record], Some(&record.ty));
    if ty == record.ty { widen(changed, &ty) } else { changed }
}

/// `whole` with `part` at `path`, if the way there is through plain records.
fn replaced_at(whole: &Expr, path: &[JsString], part: &Expr) -> Option<Expr> {
    let Some((name, rest)) = path.split_first() else { return Some(part.clone()) };
    whole.ty.field(name)?;
    Some(with_field(whole, name, Some(replaced_at(&build::field(whole, name), rest, part)?)))
}
