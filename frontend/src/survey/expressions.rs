//! Expressions, names and member access.

use eutaxy_ir::Literal;
use swc_core::ecma::ast::*;

use super::Provided;
use super::paths::route_of_regex;
use super::shape::{Shape, Step};
use super::value::{Closure, Fact, HOLE, METHOD, PATH, Part, Test, Value};
use super::walk::Walk;
use crate::ast::{FunctionView, Place, bare, enum_member_name};
use crate::database::syntax;
use crate::names::{Item, Meaning, Space, is_outer, lookup, lookup_export};
use crate::syntax::Declaration;

/// Text and paths past these are of no use to a draft, and could otherwise double at each step.
const MAX_TEXT_BYTES: usize = 2048;
const MAX_PATH_STEPS: usize = 12;

impl<'a> Walk<'a> {
    pub fn expression(&mut self, expr: &'a Expr) -> Value<'a> {
        self.step(|walk| match expr {
            Expr::Lit(literal) => of_literal(literal),
            Expr::Tpl(template) => walk.template(template),
            Expr::Ident(name) => walk.name(name),
            Expr::This(_) => walk.this.map(Value::Object).unwrap_or_default(),
            Expr::Array(array) => Value::List(walk.arguments(array.elems.iter().flatten())),
            Expr::Object(object) => walk.object_literal(object),
            Expr::Fn(_) | Expr::Arrow(_) => {
                FunctionView::of_expression(expr).map(|f| walk.closure(f)).unwrap_or_default()
            }
            Expr::Class(class) => Value::Class(walk.file, &class.class),
            Expr::Member(member) => walk.member_expression(member),
            Expr::Call(CallExpr { callee: Callee::Expr(callee), args, type_args, .. }) => {
                walk.call_expression(callee, args, type_args.as_deref())
            }
            Expr::OptChain(chain) => match &*chain.base {
                OptChainBase::Member(member) => walk.member_expression(member),
                OptChainBase::Call(call) => walk.call_expression(&call.callee, &call.args, call.type_args.as_deref()),
            },
            Expr::New(NewExpr { callee, args, .. }) => {
                let (class, arguments) = (walk.expression(callee), walk.arguments(args.iter().flatten()));
                walk.construct(class, arguments)
            }
            Expr::Bin(binary) => walk.binary(binary),
            Expr::Unary(UnaryExpr { op: UnaryOp::Bang, arg, .. }) => walk.expression(arg).negated(),
            Expr::Unary(UnaryExpr { arg, .. }) => {
                walk.expression(arg);
                Value::Unknown
            }
            Expr::Cond(CondExpr { test, cons, alt, .. }) => {
                let Test(when_true, when_false) = walk.expression(test).test();
                let first = walk.expression_given(when_true, cons);
                first.or(walk.expression_given(when_false, alt))
            }
            Expr::Assign(assignment) => walk.assign(assignment),
            Expr::Seq(sequence) => sequence.exprs.iter().fold(Value::Unknown, |_, expr| walk.expression(expr)),
            Expr::TsAs(TsAsExpr { expr, type_ann, .. })
            | Expr::TsSatisfies(TsSatisfiesExpr { expr, type_ann, .. })
            | Expr::TsTypeAssertion(TsTypeAssertion { expr, type_ann, .. }) => {
                let value = walk.expression(expr);
                walk.annotate(&value, type_ann);
                value
            }
            Expr::Await(AwaitExpr { arg: expr, .. })
            | Expr::Paren(ParenExpr { expr, .. })
            | Expr::TsNonNull(TsNonNullExpr { expr, .. })
            | Expr::TsConstAssertion(TsConstAssertion { expr, .. })
            | Expr::TsInstantiation(TsInstantiation { expr, .. }) => walk.expression(expr),
            _ => Value::Unknown,
        })
    }

    fn expression_given(&mut self, facts: Vec<Fact>, expr: &'a Expr) -> Value<'a> {
        let mut value = Value::Unknown;
        self.branch(facts, |walk| {
            value = walk.expression(expr);
            false
        });
        value
    }

    pub fn arguments(&mut self, arguments: impl IntoIterator<Item = &'a ExprOrSpread>) -> Vec<Value<'a>> {
        // A list of lists is flattened, so that one built from itself cannot grow.
        let shallow = |value| match value {
            Value::List(values) => Value::List(values.into_iter().filter(|v| !matches!(v, Value::List(_))).collect()),
            other => other,
        };
        arguments.into_iter().map(|argument| shallow(self.expression(&argument.expr))).collect()
    }

    pub fn closure(&mut self, function: FunctionView<'a>) -> Value<'a> {
        let closure = Closure { file: self.file, function, this: self.this };
        if !self.entered.contains(&(closure.file, closure.function.span)) {
            self.closures.push(closure.clone());
        }
        Value::Function(closure)
    }

    fn template(&mut self, template: &'a Tpl) -> Value<'a> {
        let mut text = String::new();
        for (index, quasi) in template.quasis.iter().enumerate() {
            text += &quasi.raw;
            if let Some(expr) = template.exprs.get(index) {
                text += self.expression(expr).interpolated();
            }
        }
        bounded_text(text)
    }

    fn binary(&mut self, BinExpr { op, left, right, .. }: &'a BinExpr) -> Value<'a> {
        let first = self.expression(left);
        let Test(first_true, first_false) = first.clone().test();
        let given = if *op == BinaryOp::LogicalAnd { first_true.clone() } else { Vec::new() };
        let second = self.expression_given(given, right);
        let Test(second_true, second_false) = second.clone().test();
        let tests = matches!(first, Value::Test(_)) || matches!(second, Value::Test(_));
        match op {
            BinaryOp::EqEq | BinaryOp::EqEqEq => self.equality(left, &first, &second),
            BinaryOp::NotEq | BinaryOp::NotEqEq => self.equality(left, &first, &second).negated(),
            // Where either side would do, the first is the one that the draft takes.
            BinaryOp::LogicalAnd if tests => Value::Test(Test([first_true, second_true].concat(), first_false)),
            BinaryOp::LogicalOr if tests => Value::Test(Test(first_true, [first_false, second_false].concat())),
            BinaryOp::LogicalAnd => second,
            BinaryOp::LogicalOr | BinaryOp::NullishCoalescing => first.or(second),
            BinaryOp::Add if matches!(first, Value::Text(_)) || matches!(second, Value::Text(_)) => {
                bounded_text([first.interpolated(), second.interpolated()].concat())
            }
            BinaryOp::Sub
            | BinaryOp::Mul
            | BinaryOp::Div
            | BinaryOp::Lt
            | BinaryOp::LtEq
            | BinaryOp::Gt
            | BinaryOp::GtEq => {
                [first, second].iter().for_each(|operand| self.learn(operand, Shape::Number));
                Value::Unknown
            }
            _ => Value::Unknown,
        }
    }

    fn equality(&mut self, left: &'a Expr, first: &Value<'a>, second: &Value<'a>) -> Value<'a> {
        if let Expr::Unary(UnaryExpr { op: UnaryOp::TypeOf, arg, .. }) = bare(left) {
            let shape = match second.literal_text() {
                Some("number") => Shape::Number,
                Some("string") => Shape::Text(None),
                Some("boolean") => Shape::Bool,
                _ => Shape::Unknown,
            };
            let operand = self.expression(arg);
            self.learn(&operand, shape);
        }
        match (first, second) {
            // A match is compared with `null` or `undefined`.
            (Value::Test(_), Value::Unknown) => first.clone().negated(),
            _ => first.equals(second),
        }
    }

    fn assign(&mut self, AssignExpr { left, right, .. }: &'a AssignExpr) -> Value<'a> {
        let value = self.expression(right);
        match left.as_simple().and_then(Place::of_target) {
            Some(Place::Name(name)) => drop(self.locals.insert((self.file, name.to_id()), value.clone())),
            Some(Place::Member(member)) => {
                if let (Value::Object(object), Some(key)) = (self.expression(&member.obj), self.key(&member.prop)) {
                    let field = self.objects[object].fields.entry(key).or_default();
                    *field = value.clone().or(field.clone());
                }
            }
            None => {}
        }
        value
    }

    pub fn name(&mut self, name: &Ident) -> Value<'a> {
        if let Some(value) = self.locals.get(&(self.file, name.to_id())) {
            return value.clone();
        }
        if !is_outer(self.db, self.file, name) || name.sym == "undefined" {
            return Value::Unknown;
        }
        let import = syntax(self.db, self.file).imports.get(name.sym.as_str());
        if import
            .is_some_and(|import| import.specifier == "cloudflare:workers" && import.name.as_deref() == Some("env"))
        {
            return Value::Env;
        }
        match lookup(self.db, self.file, name.sym.to_string(), Space::Value) {
            Some(meaning) => self.meaning(meaning),
            None => Value::Global(name.sym.to_string()),
        }
    }

    pub fn meaning(&mut self, meaning: &Meaning) -> Value<'a> {
        match meaning {
            Meaning::Item(item) => self.item(item.clone()),
            Meaning::Namespace(file) => Value::Module(*file),
            Meaning::Foreign(package) if package.starts_with("zod") || package == "valibot" => {
                Value::Schema(Shape::Unknown)
            }
            Meaning::Foreign(package) => self.made_by(package),
            Meaning::SpecLibrary(_) | Meaning::NotExported => Value::Unknown,
        }
    }

    pub fn made_by(&mut self, package: &str) -> Value<'a> {
        self.packages += 1;
        Value::Package(package.to_owned(), self.packages)
    }

    /// A top-level declaration, worked out when it is first needed.
    pub fn item(&mut self, item: Item) -> Value<'a> {
        if let Some(value) = self.items.get(&item) {
            return value.clone();
        }
        self.items.insert(item.clone(), Value::Unknown);
        let value = self.within(item.file, None, |walk| match item.declaration(walk.db) {
            Some(Declaration::Function { function, .. }) => walk.closure(FunctionView::of_function(function)),
            Some(Declaration::Class(class)) => Value::Class(item.file, class),
            Some(Declaration::Variable(VarDeclarator { name, init: Some(init), .. })) => {
                let value = walk.expression(init);
                walk.bind(name, value);
                let bound = Place::all_in(name).into_iter().filter_map(Place::name).find(|name| name.sym == item.name);
                bound.map(|name| walk.name(name)).unwrap_or_default()
            }
            Some(Declaration::Enum(TsEnumDecl { members, .. })) => {
                let written =
                    members.iter().filter_map(|member| Some((enum_member_name(member), member.init.as_ref()?)));
                let fields = written.map(|(name, init)| (name.to_string(), walk.expression(init))).collect();
                walk.object(fields)
            }
            _ => Value::Unknown,
        });
        self.items.insert(item, value.clone());
        value
    }

    pub fn key(&mut self, property: &'a MemberProp) -> Option<String> {
        match property {
            MemberProp::Ident(name) => Some(name.sym.to_string()),
            MemberProp::PrivateName(private) => Some(format!("#{}", private.name)),
            MemberProp::Computed(computed) => self.expression(&computed.expr).literal_text().map(str::to_owned),
        }
    }

    fn member_expression(&mut self, MemberExpr { obj, prop, .. }: &'a MemberExpr) -> Value<'a> {
        let object = self.expression(obj);
        let MemberProp::Computed(computed) = prop else {
            return self.key(prop).map(|key| self.member(object, &key)).unwrap_or_default();
        };
        match (self.expression(&computed.expr), bare(&computed.expr)) {
            (_, Expr::Lit(Lit::Num(index))) => self.index(object, index.value as usize),
            (key, _) => match (key.literal_text(), &object) {
                (Some(key), _) => self.member(object, key),
                (None, Value::Object(table)) => self.dispatch(*table, &key),
                (None, _) => self.element(object),
            },
        }
    }

    pub fn member(&mut self, object: Value<'a>, name: &str) -> Value<'a> {
        match (object, name) {
            (Value::Object(object), _) if self.objects[object].fields.contains_key(name) => self.field(object, name),
            (Value::Class(file, class), _) => self.static_member(file, class, name),
            (Value::Module(file), _) => self.meaning(lookup_export(self.db, file, name.to_owned(), Space::Value)),
            (Value::Data(..), "length") => Value::Unknown,
            (Value::Data(document, path), _) => self.part(document, path, Some(name.to_owned())),
            (Value::Global(outer), "env") if outer == "process" => Value::Env,
            (Value::Global(outer), _) if outer == "globalThis" || outer == "self" => Value::Global(name.to_owned()),
            (Value::Global(outer), _) => Value::Global(format!("{outer}.{name}")),
            (Value::Env, _) => self.environment(name),
            (_, "env") => Value::Env,
            (Value::Request, "req" | "raw" | "request") => Value::Request,
            // Middleware puts database clients and the like there.
            (Value::Request, "var") => Value::Stub(String::new()),
            (Value::Request, "url") => Value::Url,
            (Value::Request, "method") => Value::Text(METHOD.into()),
            (Value::Request, "headers") => Value::Entries(Part::Headers),
            (Value::Request, "body") => self.request_body(Shape::Text(None)),
            (Value::Request, "content") => self.request_body(Shape::Unknown),
            (Value::Request, "path") | (Value::Url, "pathname") => Value::Text(PATH.into()),
            (Value::Request, "query") | (Value::Url, "searchParams") => Value::Entries(Part::Query),
            (Value::Entries(part), _) => self.entry(part, name),
            (url @ Value::Text(_), "href" | "origin") => url,
            // The parts of a match are there exactly when the match is.
            (same @ (Value::Test(_) | Value::Schema(_) | Value::Package(..) | Value::Stub(_)), _) => same,
            _ => Value::Unknown,
        }
    }

    pub fn index(&mut self, list: Value<'a>, index: usize) -> Value<'a> {
        match list {
            Value::List(values) => values.into_iter().nth(index).unwrap_or_default(),
            Value::Segments(first) if index < MAX_PATH_STEPS => {
                self.note(Fact::Segment(first + index, None));
                Value::Segment(first + index)
            }
            other => self.element(other),
        }
    }

    pub fn element(&mut self, list: Value<'a>) -> Value<'a> {
        match list {
            Value::Data(document, path) => self.part(document, path, None),
            Value::List(values) => values.into_iter().next().unwrap_or_default(),
            matched @ Value::Test(_) => matched,
            _ => Value::Unknown,
        }
    }

    fn part(&mut self, document: usize, mut path: Vec<Step>, step: Step) -> Value<'a> {
        if path.len() >= MAX_PATH_STEPS {
            return Value::Unknown;
        }
        path.push(step);
        let part = Value::Data(document, path);
        self.learn(&part, Shape::Unknown);
        part
    }

    fn environment(&mut self, name: &str) -> Value<'a> {
        match self.env.get(name) {
            Some(Provided::Variable(text)) => text.clone().map(Value::Text).unwrap_or_default(),
            Some(Provided::Objects(_) | Provided::Resource) => Value::Binding(name.to_owned()),
            None if name.chars().any(char::is_lowercase) || name == "NODE_ENV" => Value::Unknown,
            None => {
                self.survey.missing_variables.insert(name.to_owned());
                Value::Text(stand_in(name))
            }
        }
    }
}

/// A made-up value for a variable that the configuration lacks.
pub fn stand_in(name: &str) -> String {
    let words = name.to_lowercase().replace('_', "-");
    match ["-url", "-uri", "-endpoint", "-origin", "-webhook"].iter().find_map(|end| words.strip_suffix(end)) {
        Some(service) => format!("https://{service}.example"),
        None if words.ends_with("-host") => format!("{words}.example"),
        None => format!("example-{words}"),
    }
}

fn of_literal<'a>(literal: &Lit) -> Value<'a> {
    match literal {
        Lit::Str(text) => Value::Text(text.value.to_string_lossy().into_owned()),
        Lit::Bool(value) => Value::Constant(Shape::Literal(Literal::Bool(value.value))),
        Lit::Num(number) => Value::Constant(Shape::Literal(Literal::Number(number.value.to_bits()))),
        Lit::Regex(regex) => Value::Pattern(route_of_regex(&regex.exp)),
        _ => Value::Unknown,
    }
}

fn bounded_text<'a>(mut text: String) -> Value<'a> {
    if text.len() > MAX_TEXT_BYTES {
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
        text += HOLE;
    }
    Value::Text(text)
}
