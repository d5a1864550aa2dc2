//! Object literals, classes and their instances.

use indexmap::IndexMap;
use swc_core::ecma::ast::*;

use super::paths::route_of_pattern;
use super::value::{Closure, Value};
use super::walk::Walk;
use crate::ast::{FunctionView, plain_name, written_key};
use crate::database::File;

#[derive(Default)]
pub struct Object<'a> {
    pub fields: IndexMap<String, Value<'a>>,
    /// The package and the name of the class that an instance's classes extend in the end.
    pub base: Option<(String, String)>,
    /// Names of an instance's methods.
    pub public: Vec<String>,
    pub decorated: Vec<String>,
    /// Whether something unknown was spread into it.
    pub has_unseen_fields: bool,
    getters: Vec<String>,
}

fn key_text(key: &PropName) -> String {
    written_key(key).map(|key| key.to_string()).unwrap_or_default()
}

impl<'a> Walk<'a> {
    pub fn object(&mut self, fields: IndexMap<String, Value<'a>>) -> Value<'a> {
        self.objects.push(Object { fields, ..Object::default() });
        Value::Object(self.objects.len() - 1)
    }

    pub fn field(&mut self, object: usize, name: &str) -> Value<'a> {
        let Object { fields, getters, .. } = &self.objects[object];
        match fields.get(name).cloned().unwrap_or_default() {
            Value::Function(getter) if getters.iter().any(|known| known == name) => self.enter(&getter, Vec::new()),
            value => value,
        }
    }

    pub fn object_literal(&mut self, literal: &'a ObjectLit) -> Value<'a> {
        let index = self.objects.len();
        let object = self.object(IndexMap::new());
        for property in &literal.props {
            let fields = match property {
                PropOrSpread::Spread(spread) => match self.expression(&spread.expr) {
                    Value::Object(other) => self.objects[other].fields.clone().into_iter().collect(),
                    _ => {
                        self.objects[index].has_unseen_fields = true;
                        Vec::new()
                    }
                },
                PropOrSpread::Prop(property) => match &**property {
                    Prop::Shorthand(name) => vec![(name.sym.to_string(), self.name(name))],
                    Prop::KeyValue(pair) => vec![(key_text(&pair.key), self.expression(&pair.value))],
                    Prop::Method(method) => vec![(key_text(&method.key), self.method_of(index, &method.function))],
                    _ => Vec::new(),
                },
            };
            self.objects[index].fields.extend(fields);
        }
        object
    }

    /// `table[key]`, where the key is the event's: a table of handlers, each for the key that it stands under.
    pub fn dispatch(&mut self, table: usize, key: &Value<'a>) -> Value<'a> {
        let entries = self.objects[table].fields.clone().into_iter();
        let cases = entries.map(|(label, value)| Value::List(vec![key.equals(&Value::Text(label)), value]));
        let cases: Vec<_> = cases.collect();
        match self.objects[table].fields.first() {
            Some((_, Value::Function(_))) => Value::List(cases),
            first => first.map(|(_, value)| value.clone()).unwrap_or_default(),
        }
    }

    pub fn construct(&mut self, class: Value<'a>, arguments: Vec<Value<'a>>) -> Value<'a> {
        let first = arguments.first().cloned().unwrap_or_default();
        match class {
            Value::Class(file, class) => {
                let index = self.objects.len();
                let instance = self.object(IndexMap::new());
                self.initialise(index, file, class, &arguments);
                instance
            }
            Value::Global(name) => match (name.as_str(), &first, arguments.get(1)) {
                ("URL", Value::Text(url), Some(Value::Text(base))) if !url.contains("://") => Value::Text(base.clone()),
                ("URL", Value::Unknown | Value::Data(..), Some(base @ Value::Text(_))) => base.clone(),
                ("URL" | "Request", ..) => first,
                ("RegExp", Value::Text(source), _) => Value::Pattern(super::paths::route_of_regex(source)),
                ("URLPattern", ..) => {
                    let pattern = self.member(first.clone(), "pathname").or(first);
                    pattern.literal_text().map(|path| Value::Pattern(route_of_pattern(path))).unwrap_or_default()
                }
                _ => self.call_back(arguments, Value::Unknown),
            },
            other => self.call(other, arguments),
        }
    }

    fn initialise(&mut self, object: usize, file: File, class: &'a Class, arguments: &[Value<'a>]) {
        if self.active.contains(&(file, class.span)) {
            return;
        }
        self.active.push((file, class.span));
        self.within(file, Some(object), |walk| {
            if let Some(parent) = &class.super_class {
                match walk.expression(parent) {
                    Value::Class(file, parent) => walk.initialise(object, file, parent, arguments),
                    Value::Package(package, _) => {
                        let name = parent.as_ident().map(|name| name.sym.to_string()).unwrap_or_default();
                        walk.objects[object].base = Some((package, name));
                    }
                    _ => {}
                }
            }
            // In the order in which they come to exist: methods, parameter properties, fields, then the body.
            class.body.iter().for_each(|member| walk.add_method(object, member));
            let constructor = class.body.iter().filter_map(ClassMember::as_constructor).next_back();
            for (index, parameter) in constructor.iter().flat_map(|constructor| &constructor.params).enumerate() {
                walk.bind_constructor_parameter(object, parameter, arguments.get(index).cloned().unwrap_or_default());
            }
            class.body.iter().for_each(|member| walk.add_property(object, member));
            if let Some(body) = constructor.and_then(|constructor| constructor.body.as_ref()) {
                walk.statements(&body.stmts);
            }
        });
        self.active.pop();
    }

    fn add_method(&mut self, object: usize, member: &'a ClassMember) {
        let (name, function, kind) = match member {
            ClassMember::Method(method) if !method.is_static => {
                let name = key_text(&method.key);
                let Object { public, decorated, .. } = &mut self.objects[object];
                let visible = method.accessibility.is_none_or(|access| access == Accessibility::Public);
                if visible && method.kind == MethodKind::Method && !public.contains(&name) {
                    public.push(name.clone());
                    decorated.extend((!method.function.decorators.is_empty()).then(|| name.clone()));
                }
                (name, &method.function, method.kind)
            }
            ClassMember::PrivateMethod(method) => (format!("#{}", method.key.name), &method.function, method.kind),
            _ => return,
        };
        if kind != MethodKind::Setter {
            let method = self.method_of(object, function);
            self.objects[object].getters.extend((kind == MethodKind::Getter).then(|| name.clone()));
            self.objects[object].fields.insert(name, method);
        }
    }

    fn add_property(&mut self, object: usize, member: &'a ClassMember) {
        let (name, value) = match member {
            ClassMember::ClassProp(ClassProp { key, value: Some(value), .. }) => (key_text(key), value),
            ClassMember::PrivateProp(PrivateProp { key, value: Some(value), .. }) => (format!("#{}", key.name), value),
            _ => return,
        };
        let value = self.expression(value);
        self.objects[object].fields.insert(name, value);
    }

    fn bind_constructor_parameter(&mut self, object: usize, parameter: &'a ParamOrTsParamProp, value: Value<'a>) {
        let (name, value) = match parameter {
            ParamOrTsParamProp::Param(parameter) => return self.bind(&parameter.pat, value),
            ParamOrTsParamProp::TsParamProp(property) => match &property.param {
                TsParamPropParam::Ident(name) => {
                    let value = if name.sym == "env" { value.or(Value::Env) } else { value };
                    self.locals.insert((self.file, name.to_id()), value.clone());
                    (Some(name.sym.as_str()), value)
                }
                TsParamPropParam::Assign(default) => {
                    let value = value.or(self.expression(&default.right));
                    self.bind(&default.left, value.clone());
                    (plain_name(&default.left), value)
                }
            },
        };
        self.objects[object].fields.extend(name.map(|name| (name.to_owned(), value)));
    }

    pub fn static_member(&mut self, file: File, class: &'a Class, name: &str) -> Value<'a> {
        let found = class.body.iter().find_map(|member| match member {
            ClassMember::Method(method) if method.is_static && key_text(&method.key) == name => {
                Some(Value::Function(Closure {
                    file,
                    function: FunctionView::of_function(&method.function),
                    this: None,
                }))
            }
            ClassMember::ClassProp(ClassProp { key, value: Some(value), is_static: true, .. })
                if key_text(key) == name =>
            {
                Some(self.within(file, None, |walk| walk.expression(value)))
            }
            _ => None,
        });
        found.unwrap_or_default()
    }

    fn method_of(&mut self, object: usize, function: &'a Function) -> Value<'a> {
        self.within(self.file, Some(object), |walk| walk.closure(FunctionView::of_function(function)))
    }

    pub fn within<T>(&mut self, file: File, this: Option<usize>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = (std::mem::replace(&mut self.file, file), std::mem::replace(&mut self.this, this));
        let result = work(self);
        (self.file, self.this) = outer;
        result
    }
}
