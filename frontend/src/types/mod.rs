//! Type annotations to IR types.
//!
//! Only the parameters of a property are taken at their word. Everywhere else an annotation is a hint, used if the
//! value that really flows there fits it, so a cast that lies changes nothing.

mod of_values;
mod shape;

use eutaxy_ir::{Diagnostic, Field, JsString, Type};
use swc_core::common::{Span, Spanned};
use swc_core::ecma::ast::*;

pub use shape::Domain;
use shape::{Fields, Shape};

use crate::ast::annotation;
use crate::database::{Db, File, syntax};
use crate::names::{Item, Meaning, Space, is_outer, lookup, lookup_export};
use crate::syntax::js_string;

/// How often a recursive type is unrolled for tests.
const MAX_UNROLLING: usize = 3;
const MAX_STEPS: usize = 20_000;

/// The records and unions that the file gives a name to.
#[salsa::tracked]
pub fn named_types(db: &dyn Db, file: File) -> Vec<(String, Type)> {
    let named = |name: &String| {
        let mut resolver = Resolver::new(db, file);
        let shape = resolver.declared(Item { file, name: name.clone() }, Vec::new(), Span::default());
        resolver
            .exactly(&shape)
            .filter(|ty| matches!(ty, Type::Record(_) | Type::Union(_)))
            .map(|ty| (name.clone(), ty))
    };
    syntax(db, file).types.keys().filter_map(named).collect()
}

/// The elements of the tuple type `Supplied` that `file` declares.
pub fn supplied_parameters(db: &dyn Db, file: File, at: &eutaxy_ir::Span) -> Option<Vec<(Option<String>, Domain)>> {
    let [Decl::TsTypeAlias(alias)] = (Item { file, name: "Supplied".into() }).type_declarations(db) else {
        return None;
    };
    let mut resolver = Resolver::new(db, file);
    let parameter = |element: &TsTupleElement| {
        let optional = element.label.as_ref().and_then(Pat::as_ident).is_some_and(|label| label.optional);
        let shape = match &*element.ty {
            TsType::TsOptionalType(inner) => resolver.shape(&inner.type_ann).or_undefined(),
            _ if element.label.as_ref().is_some_and(Pat::is_rest) => return None,
            ty if optional => resolver.shape(ty).or_undefined(),
            ty => resolver.shape(ty),
        };
        let mut domain = resolver.domain(&shape, element.span).ok()?;
        domain.approximation.iter_mut().for_each(|diagnostic| diagnostic.span = at.clone());
        Some((element.label.as_ref().and_then(Pat::as_ident).map(|label| label.sym.to_string()), domain))
    };
    alias.type_ann.as_ts_tuple_type()?.elem_types.iter().map(parameter).collect()
}

pub struct Resolver<'db> {
    db: &'db dyn Db,
    file: File,
    /// The type parameters in scope, innermost last.
    bindings: Vec<(String, Shape)>,
    /// The declarations being expanded.
    open: Vec<Item>,
    steps: usize,
}

impl<'db> Resolver<'db> {
    pub fn new(db: &'db dyn Db, file: File) -> Self {
        Self { db, file, bindings: Vec::new(), open: Vec::new(), steps: 0 }
    }

    /// Brings a function's type parameters into scope: as the given types, or else as types that are not known.
    pub fn with_type_parameters(mut self, parameters: Option<&TsTypeParamDecl>, given: Vec<Type>) -> Self {
        for (at, parameter) in parameters.iter().flat_map(|all| &all.params).enumerate() {
            let shape = given.get(at).map(of_ir_type).unwrap_or_else(|| {
                let bound = parameter.constraint.as_ref().map(|bound| self.shape(bound));
                let sample =
                    bound.map_or(Some(Type::Number), |bound| Some(self.domain(&bound, parameter.span).ok()?.ty));
                let help = "state the property for chosen types, as in `forall(f<number>, ...)`";
                self.unknown(parameter.span, &format!("`{}` stands for any type", parameter.name.sym), help, sample)
            });
            self.bindings.push((parameter.name.sym.to_string(), shape));
        }
        self
    }

    /// The annotation's type, if the IR holds it exactly.
    pub fn hint(&mut self, ty: &TsType) -> Option<Type> {
        let shape = self.shape(ty);
        self.exactly(&shape)
    }

    /// A type near the annotation's, for making up example values.
    pub fn sample(&mut self, ty: &TsType) -> Option<Type> {
        let shape = self.shape(ty);
        self.domain(&shape, ty.span()).ok().map(|domain| domain.ty)
    }

    pub fn parameter_hint(&mut self, parameter: &Pat) -> Option<Type> {
        let shape = self.parameter_shape(parameter);
        self.exactly(&shape)
    }

    /// The values that a property ranges over for this parameter.
    pub fn parameter(&mut self, parameter: &Pat) -> Result<Domain, Diagnostic> {
        let shape = match parameter {
            Pat::Rest(_) => {
                let help = "wrap the function in one that takes an array";
                self.unknown(parameter.span(), "a property cannot range over a rest parameter", help, None)
            }
            _ => self.parameter_shape(parameter),
        };
        self.domain(&shape, parameter.span())
    }

    fn parameter_shape(&mut self, parameter: &Pat) -> Shape {
        let shape = match (annotation(parameter), parameter) {
            (Some(ty), _) => self.shape(ty),
            (None, Pat::Assign(default)) if default.left.is_ident() => self.of_expression(&default.right, false),
            (None, _) => self.unknown(parameter.span(), "this parameter has no type", "annotate it", None),
        };
        let optional = match parameter {
            Pat::Ident(name) => name.optional,
            Pat::Array(array) => array.optional,
            Pat::Object(object) => object.optional,
            _ => parameter.is_assign(),
        };
        if optional { shape.or_undefined() } else { shape }
    }

    fn domain(&self, shape: &Shape, at: Span) -> Result<Domain, Diagnostic> {
        shape.domain(&|what| {
            let message = format!("the provers do not take {what}");
            Diagnostic::unsupported(
                self.file.span(self.db, at),
                message,
                "pass plain data, such as a time in milliseconds",
            )
        })
    }

    fn exactly(&self, shape: &Shape) -> Option<Type> {
        self.domain(shape, Span::default()).ok().filter(|domain| domain.approximation.is_none()).map(|domain| domain.ty)
    }

    fn unknown(&self, at: Span, message: &str, help: &str, sample: Option<Type>) -> Shape {
        Shape::Unknown { why: Diagnostic::unsupported(self.file.span(self.db, at), message, help).into(), sample }
    }

    fn unresolved(&self, at: Span) -> Shape {
        let help = "write it out as plain data, or install TypeScript 7 in the project so that it can be asked";
        self.unknown(at, "this type could not be worked out", help, None)
    }

    fn shape(&mut self, ty: &TsType) -> Shape {
        self.steps += 1;
        let shape = if self.steps > MAX_STEPS { None } else { self.try_shape(ty) };
        shape.unwrap_or_else(|| self.unresolved(ty.span()))
    }

    fn try_shape(&mut self, ty: &TsType) -> Option<Shape> {
        Some(match ty {
            TsType::TsKeywordType(keyword) => self.keyword(keyword)?,
            TsType::TsLitType(literal) => match &literal.lit {
                TsLit::Number(number) => Shape::literal(number.value + 0.0),
                TsLit::Str(text) => Shape::literal(js_string(&text.value)),
                TsLit::Bool(value) => Shape::literal(value.value),
                TsLit::BigInt(value) => Shape::literal((*value.value).clone()),
                TsLit::Tpl(_) => return None,
            },
            TsType::TsParenthesizedType(inner) => self.shape(&inner.type_ann),
            TsType::TsArrayType(array) => Shape::Array(self.shape(&array.elem_type).into()),
            TsType::TsTupleType(tuple) => {
                let is_plain = |element: &&TsTupleElement| match &element.label {
                    Some(label) => label.as_ident().is_some_and(|label| !label.optional),
                    None => true,
                };
                let element = |element| Some(element).filter(is_plain).map(|element| self.shape(&element.ty));
                Shape::Tuple(tuple.elem_types.iter().map(element).collect::<Option<_>>()?)
            }
            TsType::TsTypeLit(object) => self.object(Fields::new(), &object.members, object.span)?,
            TsType::TsUnionOrIntersectionType(TsUnionOrIntersectionType::TsUnionType(union)) => {
                Shape::union(union.types.iter().map(|member| self.shape(member)))
            }
            TsType::TsUnionOrIntersectionType(TsUnionOrIntersectionType::TsIntersectionType(parts)) => {
                // `T & {}` keeps an editor's suggestions, or drops null.
                let is_empty = |part: &TsType| part.as_ts_type_lit().is_some_and(|object| object.members.is_empty());
                let mut part =
                    |part: &TsType| if is_empty(part) { Shape::Object(Fields::new()) } else { self.shape(part) };
                let first = part(parts.types.first()?);
                parts.types[1..].iter().try_fold(first, |so_far, next| so_far.intersect(&part(next)))?
            }
            TsType::TsTypeOperator(operator) => match operator.op {
                TsTypeOperatorOp::KeyOf => self.shape(&operator.type_ann).keys()?,
                TsTypeOperatorOp::ReadOnly => self.shape(&operator.type_ann),
                TsTypeOperatorOp::Unique => return None,
            },
            TsType::TsIndexedAccessType(access) => {
                self.shape(&access.obj_type).index(&self.shape(&access.index_type))?
            }
            TsType::TsTypeQuery(query) => self.of_entity(query.expr_name.as_ts_entity_name()?)?,
            TsType::TsMappedType(mapped) => self.mapped(mapped)?,
            TsType::TsTypeRef(reference) => {
                self.reference(&reference.type_name, reference.type_params.as_deref(), reference.span)?
            }
            TsType::TsTypePredicate(predicate) if !predicate.asserts => Shape::Leaf(Type::Bool),
            TsType::TsFnOrConstructorType(_) => {
                let help = "state the property about a function that passes a particular one";
                self.unknown(ty.span(), "a property cannot range over functions", help, None)
            }
            _ => return None,
        })
    }

    fn keyword(&self, keyword: &TsKeywordType) -> Option<Shape> {
        use TsKeywordTypeKind::*;
        Some(Shape::Leaf(match keyword.kind {
            TsNumberKeyword => Type::Number,
            TsBooleanKeyword => Type::Bool,
            TsBigIntKeyword => Type::BigInt,
            TsStringKeyword => Type::String,
            TsNullKeyword => Type::Null,
            TsUndefinedKeyword | TsVoidKeyword => Type::Undefined,
            TsNeverKeyword => return Some(Shape::union([])),
            TsAnyKeyword | TsUnknownKeyword => {
                let primitives = Type::union([Type::Number, Type::String, Type::Bool, Type::Null, Type::Undefined]);
                let objects = [Type::array(primitives.clone()), Type::Dict(primitives.clone().into())];
                let sample = Type::union(objects.into_iter().chain([primitives]));
                let message = "`any` and `unknown` have too many values to prove anything of";
                return Some(self.unknown(keyword.span, message, "write the type of the data", Some(sample)));
            }
            TsObjectKeyword | TsSymbolKeyword | TsIntrinsicKeyword => return None,
        }))
    }

    fn object(&mut self, mut fields: Fields, members: &[TsTypeElement], at: Span) -> Option<Shape> {
        if let ([TsTypeElement::TsIndexSignature(index)], true) = (members, fields.is_empty()) {
            let key = self.shape(&index.params.first()?.as_ident()?.type_ann.as_ref()?.type_ann);
            return Shape::utility("Record", &[key, self.shape(&index.type_ann.as_ref()?.type_ann)]);
        }
        for member in members {
            let (key, computed, optional, ty) = match member {
                TsTypeElement::TsPropertySignature(field) => {
                    (&field.key, field.computed, field.optional, field.type_ann.as_ref())
                }
                TsTypeElement::TsMethodSignature(method) => (&method.key, method.computed, method.optional, None),
                _ => return None,
            };
            let name = match key.as_ident().filter(|_| !computed) {
                Some(name) => Some(JsString::from(name.sym.as_str())),
                None => {
                    self.of_expression(key, true).as_keys().filter(|keys| keys.len() == 1).map(|keys| keys[0].clone())
                }
            };
            // A symbol key, as a brand has, makes the object unknown unless an intersection drops it.
            let shape = ty.filter(|_| name.is_some()).map(|ty| self.shape(&ty.type_ann));
            let shape = shape.unwrap_or_else(|| self.unresolved(member.span()));
            fields.insert(name.unwrap_or_else(|| "0".into()), (shape, optional));
        }
        let sample = Some(Type::record([]));
        Some(match fields.is_empty() {
            true => self.unknown(at, "an empty object type admits almost any value", "list its fields", sample),
            false => Shape::Object(fields),
        })
    }

    fn mapped(&mut self, mapped: &TsMappedType) -> Option<Shape> {
        let constraint = mapped.type_param.constraint.as_ref()?;
        let keys = self.shape(constraint);
        // Over `keyof T`, modifiers carry over and unions distribute: that is left to TypeScript.
        let names_fields = constraint.is_ts_type_operator() || self.bindings.iter().any(|(_, shape)| *shape == keys);
        if names_fields || mapped.name_type.is_some() || mapped.optional == Some(TruePlusMinus::Minus) {
            return None;
        }
        let mut fields = Fields::new();
        for (key, name) in keys.members().iter().zip(keys.as_keys()?) {
            let value = mapped.type_ann.as_ref()?;
            self.bindings.push((mapped.type_param.name.sym.to_string(), key.clone()));
            fields.insert(name, (self.shape(value), mapped.optional.is_some()));
            self.bindings.pop();
        }
        Some(Shape::Object(fields))
    }

    fn meaning(&self, name: &TsEntityName, space: Space) -> Option<&'db Meaning> {
        match name {
            TsEntityName::Ident(name) => lookup(self.db, self.file, name.sym.to_string(), space).as_ref(),
            TsEntityName::TsQualifiedName(path) => match self.meaning(&path.left, space)? {
                Meaning::Namespace(file) => Some(lookup_export(self.db, *file, path.right.sym.to_string(), space)),
                _ => None,
            },
        }
    }

    fn reference(&mut self, name: &TsEntityName, given: Option<&TsTypeParamInstantiation>, at: Span) -> Option<Shape> {
        let arguments: Vec<_> = given.iter().flat_map(|all| &all.params).map(|argument| self.shape(argument)).collect();
        if let TsEntityName::Ident(name) = name {
            if let Some((_, shape)) = self.bindings.iter().rfind(|(bound, _)| *bound == *name.sym) {
                return Some(shape.clone());
            }
            if !is_outer(self.db, self.file, name) {
                return None;
            }
        }
        match (self.meaning(name, Space::Type), name) {
            (Some(Meaning::Item(item)), _) => Some(self.declared(item.clone(), arguments, at)),
            (None, TsEntityName::Ident(name)) => Shape::utility(&name.sym, &arguments),
            // A member of an enum.
            (None, TsEntityName::TsQualifiedName(path)) => {
                let Meaning::Item(item) = self.meaning(&path.left, Space::Type)? else { return None };
                self.enum_object(item)?.index(&Shape::literal(path.right.sym.as_str()))
            }
            _ => None,
        }
    }

    /// Runs `work` in the file of `item`.
    fn inside(&mut self, item: &Item, work: impl FnOnce(&mut Self) -> Option<Shape>) -> Option<Shape> {
        let outer = (std::mem::replace(&mut self.file, item.file), std::mem::take(&mut self.bindings));
        self.open.push(item.clone());
        let shape = work(self);
        self.open.pop();
        (self.file, self.bindings) = outer;
        shape
    }

    fn is_too_deep(&self, item: &Item) -> bool {
        self.open.iter().filter(|open| *open == item).count() >= MAX_UNROLLING
    }

    fn declared(&mut self, item: Item, arguments: Vec<Shape>, at: Span) -> Shape {
        if self.is_too_deep(&item) {
            let message = format!("`{}` is a recursive type", item.name);
            return self.unknown(at, &message, "for a proof, hold the nodes in a flat array", Some(Type::Never));
        }
        let declarations = item.type_declarations(self.db);
        let shape = self.inside(&item, |this| match declarations {
            [Decl::TsTypeAlias(alias)] => {
                this.bind(alias.type_params.as_deref(), &arguments)?;
                Some(this.shape(&alias.type_ann))
            }
            [Decl::TsEnum(_)] => {
                let object = this.enum_object(&item)?;
                object.index(&object.keys()?)
            }
            _ => this.interface(declarations, &arguments),
        });
        shape.unwrap_or_else(|| self.unresolved(at))
    }

    fn interface(&mut self, declarations: &[Decl], arguments: &[Shape]) -> Option<Shape> {
        let (mut fields, mut members) = (Fields::new(), Vec::new());
        for declaration in declarations {
            let interface = declaration.as_ts_interface()?;
            self.bind(interface.type_params.as_deref(), arguments)?;
            for parent in &interface.extends {
                let name = TsEntityName::Ident(parent.expr.as_ident()?.clone());
                let Shape::Object(inherited) = self.reference(&name, parent.type_args.as_deref(), parent.span)? else {
                    return None;
                };
                fields.extend(inherited);
            }
            members.extend_from_slice(&interface.body.body);
        }
        self.object(fields, &members, declarations.first()?.span())
    }

    fn bind(&mut self, parameters: Option<&TsTypeParamDecl>, arguments: &[Shape]) -> Option<()> {
        for (at, parameter) in parameters.iter().flat_map(|all| &all.params).enumerate() {
            let shape = arguments.get(at).cloned().or_else(|| Some(self.shape(parameter.default.as_ref()?)))?;
            self.bindings.push((parameter.name.sym.to_string(), shape));
        }
        Some(())
    }
}

fn of_ir_type(ty: &Type) -> Shape {
    let boxed = |ty: &Type| Box::new(of_ir_type(ty));
    match ty {
        Type::Never | Type::Union(_) => Shape::Union(ty.members().iter().map(of_ir_type).collect()),
        Type::Record(fields) => {
            let field = |Field { name, ty, optional }: &Field| (name.clone(), (of_ir_type(ty), *optional));
            Shape::Object(fields.iter().map(field).collect())
        }
        Type::Tuple(elements) => Shape::Tuple(elements.iter().map(of_ir_type).collect()),
        Type::Array(element) => Shape::Array(boxed(element)),
        Type::Set(element) => Shape::Set(boxed(element)),
        Type::Dict(value) => Shape::Dictionary(boxed(value)),
        Type::Map(key, value) => Shape::Map(boxed(key), boxed(value)),
        _ => Shape::Leaf(ty.clone()),
    }
}
