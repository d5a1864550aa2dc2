//! Programs and types to text.

use std::collections::HashMap;
use std::fmt;

use pretty::RcDoc;

use crate::{Expr, ExprKind, FuncId, Function, Goal, JsString, Program, Regex, Source, Type, Var, with_stack};

type Doc = RcDoc<'static>;

const WIDTH: usize = 110;

impl fmt::Display for Program {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (at, (name, ty)) in self.type_names.iter().enumerate() {
            writeln!(f, "type {} = {}\n", sigil('$', name), type_text(ty, &self.type_names[..at]))?;
        }
        for function in &self.functions {
            writeln!(f, "{}\n", Printer::new(self, function).function().pretty(WIDTH))?;
        }
        let name = |id: FuncId| sigil('@', &self[id].name);
        for claim in &self.claims {
            let verb = if let Goal::Holds(_) = claim.goal { "holds" } else { "terminates" };
            let (when, goal) = (name(claim.when), name(claim.goal.function()));
            let about = claim.subject.map(|id| format!(" about {}", name(id))).unwrap_or_default();
            writeln!(f, "claim {} when {when} {verb} {goal}{about}", sigil('@', &claim.name))?;
        }
        Ok(())
    }
}

impl fmt::Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&type_text(self, &[]))
    }
}

impl Program {
    /// The text of an expression of `function`.
    pub fn show(&self, function: &Function, expr: &Expr) -> String {
        Printer::new(self, function).expr(expr).pretty(WIDTH).to_string()
    }
}

fn sigil(sigil: char, name: &str) -> String {
    let plain = |c: char| c.is_ascii_alphanumeric() || c == '_' || (c == '.' && sigil != '%');
    if !name.is_empty() && name.chars().all(plain) {
        format!("{sigil}{name}")
    } else {
        format!("{sigil}{}", JsString::from(name).to_source())
    }
}

fn key(name: &JsString) -> String {
    name.as_identifier().unwrap_or_else(|| name.to_source())
}

fn joined<T>(items: impl IntoIterator<Item = T>, separator: &str, text: impl Fn(T) -> String) -> String {
    items.into_iter().map(text).collect::<Vec<_>>().join(separator)
}

fn type_text(ty: &Type, names: &[(String, Type)]) -> String {
    if let Some((name, _)) = names.iter().find(|(_, named)| named == ty) {
        return sigil('$', name);
    }
    let text = |ty: &Type| type_text(ty, names);
    match ty {
        Type::Never => "never".into(),
        Type::Bool => "boolean".into(),
        Type::Number => "number".into(),
        Type::BigInt => "bigint".into(),
        Type::String => "string".into(),
        Type::Date => "Date".into(),
        Type::Null => "null".into(),
        Type::Undefined => "undefined".into(),
        Type::Literal(literal) => literal.value().to_string(),
        Type::Record(fields) if fields.is_empty() => "{}".into(),
        Type::Record(fields) => {
            let fields = joined(fields.iter(), ", ", |field| {
                format!("{}{}: {}", key(&field.name), if field.optional { "?" } else { "" }, text(&field.ty))
            });
            format!("{{ {fields} }}")
        }
        Type::Tuple(types) => format!("[{}]", joined(types.iter(), ", ", text)),
        Type::Array(element) => format!("Array<{}>", text(element)),
        Type::Set(element) => format!("Set<{}>", text(element)),
        Type::Dict(value) => format!("Dict<{}>", text(value)),
        Type::Map(key, value) => format!("Map<{}, {}>", text(key), text(value)),
        Type::Union(members) => joined(members.iter(), " | ", text),
    }
}

fn regex_text(regex: &Regex) -> String {
    match regex {
        Regex::Class(ranges) => {
            format!("[{}]", joined(ranges, ", ", |&(low, high)| JsString::from(vec![low, high]).to_source()))
        }
        Regex::Sequence(parts) => format!("sequence({})", joined(parts, ", ", regex_text)),
        Regex::Either(options) => format!("either({})", joined(options, ", ", regex_text)),
        Regex::Repeat { inner, min, max: None } => format!("repeat({}, {min})", regex_text(inner)),
        Regex::Repeat { inner, min, max: Some(max) } => format!("repeat({}, {min}, {max})", regex_text(inner)),
    }
}

fn text(text: impl Into<String>) -> Doc {
    Doc::text(text.into())
}

fn list(open: impl Into<String>, items: impl IntoIterator<Item = Doc>, close: &str) -> Doc {
    let items = Doc::intersperse(items, text(",").append(Doc::line()));
    text(open).append(Doc::line_().append(items).nest(2)).append(Doc::line_()).append(text(close)).group()
}

fn block(body: Doc) -> Doc {
    text(" {").append(Doc::line().append(body).nest(2)).append(Doc::line()).append("}").group()
}

struct Printer<'a> {
    program: &'a Program,
    function: &'a Function,
    /// Numbered in the order met, so that the text does not depend on how variables were allocated.
    names: HashMap<Var, String>,
    namesakes: HashMap<&'a str, usize>,
}

impl<'a> Printer<'a> {
    fn new(program: &'a Program, function: &'a Function) -> Self {
        Self { program, function, names: HashMap::new(), namesakes: HashMap::new() }
    }

    fn ty(&self, ty: &Type) -> String {
        type_text(ty, &self.program.type_names)
    }

    fn var(&mut self, var: Var) -> String {
        let name = self.function.variables.get(var.0 as usize).map_or("?", |variable| &variable.name);
        let number = || {
            let count = self.namesakes.entry(name).and_modify(|count| *count += 1).or_insert(1);
            if *count == 1 { sigil('%', name) } else { format!("{}#{count}", sigil('%', name)) }
        };
        self.names.entry(var).or_insert_with(number).clone()
    }

    fn function(&mut self) -> Doc {
        let function = self.function;
        let parameter = |&var: &Var| text(format!("{}: {}", self.var(var), self.ty(&function[var].ty)));
        let parameters: Vec<_> = function.parameters.iter().map(parameter).collect();
        list(format!("fn {}(", sigil('@', &function.name)), parameters, ")")
            .append(format!(" -> {} {{", self.ty(&function.result)))
            .append(Doc::hardline().append(self.expr(&function.body)).nest(2))
            .append(Doc::hardline())
            .append("}")
    }

    fn all(&mut self, open: impl Into<String>, exprs: &[Expr], close: &str) -> Doc {
        list(open, exprs.iter().map(|expr| self.expr(expr)).collect::<Vec<_>>(), close)
    }

    fn with_type(&mut self, word: &str, inner: &Expr, ty: &Type) -> Doc {
        text(format!("{word}(")).append(self.expr(inner).nest(2)).append(format!(": {})", self.ty(ty)))
    }

    fn operand(&mut self, expr: &Expr) -> Doc {
        match expr.kind {
            ExprKind::Let { .. } | ExprKind::If { .. } => list("(", [self.expr(expr)], ")"),
            _ => self.expr(expr),
        }
    }

    fn source(&mut self, source: &Source) -> Doc {
        let element = self.var(source.element);
        let index = source.index.map(|index| format!(", {}", self.var(index))).unwrap_or_default();
        text(format!("{element}{index} in ")).append(self.operand(&source.array))
    }

    fn expr(&mut self, expr: &Expr) -> Doc {
        with_stack(|| self.kind(expr))
    }

    fn kind(&mut self, expr: &Expr) -> Doc {
        match &expr.kind {
            ExprKind::Const { value, name: None } if Type::singleton(value).is_some_and(|ty| ty.base() == expr.ty) => {
                text(value.to_string())
            }
            ExprKind::Const { value, name } => {
                let name = name.as_ref().map(|name| format!(" {}", sigil('@', name))).unwrap_or_default();
                text(format!("const{name}({value}: {})", self.ty(&expr.ty)))
            }
            ExprKind::Var(var) => text(self.var(*var)),
            ExprKind::Let { var, value, body } => text(format!("let {} = ", self.var(*var)))
                .append(self.operand(value))
                .append(";")
                .append(Doc::hardline())
                .append(self.expr(body)),
            ExprKind::If { condition, then, otherwise } => text("if ")
                .append(self.operand(condition))
                .append(" then")
                .append(Doc::line().append(self.expr(then)).nest(2).group())
                .append(Doc::line())
                .append("else ")
                .append(self.expr(otherwise))
                .group(),
            ExprKind::Op(op, operands) => self.all(format!("{}(", op.name()), operands, ")"),
            ExprKind::Call(id, arguments) => {
                let name = self.program.functions.get(id.0 as usize).map_or("?", |callee| &callee.name);
                self.all(format!("{}(", sigil('@', name)), arguments, ")")
            }
            ExprKind::Matches(inner, regex) => list("matches(", [self.expr(inner), text(regex_text(regex))], ")"),
            ExprKind::Record(fields) => {
                let fields = fields.iter().map(|field| {
                    let value = text(format!("{}: ", key(&field.name))).append(self.operand(&field.value));
                    value.append(field.present.as_ref().map(|present| text(" when ").append(self.operand(present))))
                });
                list("{", fields.collect::<Vec<_>>(), "}")
            }
            ExprKind::Field(record, name) => self.operand(record).append(format!(".{}", key(name))),
            ExprKind::HasField(record, name) => list("has_field(", [self.expr(record), text(key(name))], ")"),
            ExprKind::Tuple(elements) => self.all("[", elements, "]"),
            ExprKind::Element(tuple, index) => self.operand(tuple).append(format!("[{index}]")),
            ExprKind::Array(elements) => {
                let element = expr.ty.children().first().map(|ty| self.ty(ty)).unwrap_or_default();
                self.all(format!("array<{element}>("), elements, ")")
            }
            ExprKind::Is(inner, members) => self.with_type("is", inner, members),
            ExprKind::Narrow(inner) => self.with_type("narrow", inner, &expr.ty),
            ExprKind::Widen(inner) => self.with_type("widen", inner, &expr.ty),
            ExprKind::Each(each) => text(format!("each {} ", each.method.name()))
                .append(self.source(&each.source))
                .append(block(self.expr(&each.body))),
            ExprKind::Loop(inner) => {
                let head =
                    inner.over.as_ref().map_or(text("loop"), |(source, _)| text("for ").append(self.source(source)));
                let first = |(var, first): &(Var, Expr)| text(self.var(*var)).append(" = ").append(self.expr(first));
                let state: Vec<_> = inner.state.iter().map(first).collect();
                head.append(list(" with (", state, ")"))
                    .append(block(self.expr(&inner.body)))
                    .append(inner.over.as_ref().map(|(_, done)| text(" done").append(block(self.expr(done)))))
            }
            ExprKind::Continue(state) => self.all("continue(", state, ")"),
            ExprKind::Throw(class) => text(format!("throw {}", class.to_source())),
            ExprKind::Unmodelled(reason) => text(format!("unmodelled {}", JsString::from(&**reason).to_source())),
            ExprKind::Try { body, error, handler } => text("try")
                .append(block(self.expr(body)))
                .append(format!(" catch {}", self.var(*error)))
                .append(block(self.expr(handler))),
        }
    }
}
