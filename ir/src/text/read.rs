//! What the grammar cannot do as it goes: resolving names, and filling in types.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::{
    Claim, Expr, ExprKind, FuncId, Function, Goal, JsString, Method, Op, Program, Source, Type, Value, Var, Variable,
    with_stack,
};

type Read<T> = Result<T, String>;

#[derive(Default)]
pub struct Reader {
    types: IndexMap<String, Type>,
    /// In the order of first mention.
    functions: IndexMap<String, Option<Function>>,
    defined: Vec<FuncId>,
    /// Of the function being read, by token.
    variables: IndexMap<String, Variable>,
    claims: Vec<Claim>,
}

impl Reader {
    pub fn function(&mut self, token: &str) -> Read<FuncId> {
        let entry = self.functions.entry(name(token)?);
        let id = FuncId(entry.index() as u32);
        entry.or_default();
        Ok(id)
    }

    pub fn variable(&mut self, token: &str) -> Read<Var> {
        let numbered = token.rsplit_once('#').filter(|_| !token.ends_with('"'));
        let variable = Variable { name: name(numbered.map_or(token, |(name, _)| name))?, ty: Type::Never };
        Ok(Var(self.variables.insert_full(token.into(), variable).0 as u32))
    }

    pub fn named_type(&self, token: &str) -> Read<Type> {
        self.types.get(&name(token)?).cloned().ok_or_else(|| format!("{token} is not defined"))
    }

    pub fn define_type(&mut self, token: &str, ty: Type) -> Read<()> {
        self.types.insert(name(token)?, ty).map_or(Ok(()), |_| Err(format!("{token} is defined twice")))
    }

    pub fn define_function(&mut self, id: FuncId, parameters: Vec<(Var, Type)>, result: Type, body: Expr) -> Read<()> {
        let mut variables: Vec<_> = std::mem::take(&mut self.variables).into_values().collect();
        for (var, ty) in &parameters {
            variables[var.0 as usize].ty = ty.clone();
        }
        let parameters = parameters.into_iter().map(|(var, _)| var).collect();
        let (name, slot) = self.functions.get_index_mut(id.0 as usize).expect("the id came from here");
        self.defined.push(id);
        let earlier = slot.replace(Function { name: name.clone(), parameters, result, variables, body });
        earlier.map_or(Ok(()), |_| Err(format!("@{name} is defined twice")))
    }

    pub fn define_claim(&mut self, token: &str, when: FuncId, goal: Goal, subject: Option<FuncId>) -> Read<()> {
        self.claims.push(Claim { name: name(token)?, when, goal, subject, span: None });
        Ok(())
    }

    pub fn finish(mut self) -> Read<Program> {
        let result = |(name, function): (&String, &Option<Function>)| {
            function.as_ref().map(|function| function.result.clone()).ok_or_else(|| format!("@{name} is not defined"))
        };
        let results = self.functions.iter().map(result).collect::<Read<Vec<_>>>()?;
        let mut order = self.defined.clone();
        for (at, id) in self.defined.iter().enumerate() {
            order[id.0 as usize] = FuncId(at as u32);
        }
        let renumber = |id: FuncId| order[id.0 as usize];
        let mut functions: Vec<_> = self.defined.iter().filter_map(|id| self.functions[id.0 as usize].take()).collect();
        for function in &mut functions {
            fill_types(&mut function.body, &mut function.variables, &results);
            function.renumber_callees(renumber);
        }
        let claims = self.claims.iter().map(|claim| claim.renumbered(renumber)).collect();
        Ok(Program { type_names: self.types.into_iter().collect(), functions, claims })
    }
}

fn fill_types(expr: &mut Expr, variables: &mut [Variable], results: &[Type]) {
    let fill = |expr: &mut Expr, variables: &mut [Variable]| with_stack(|| fill_types(expr, variables, results));
    let fill_source = |source: &mut Source, variables: &mut [Variable]| {
        fill(&mut source.array, variables);
        if let Type::Array(element) = &source.array.ty {
            variables[source.element.0 as usize].ty = (**element).clone();
        }
        source.index.iter().for_each(|index| variables[index.0 as usize].ty = Type::Number);
    };
    match &mut expr.kind {
        ExprKind::Var(var) => expr.ty = variables[var.0 as usize].ty.clone(),
        ExprKind::Let { var, value, body } => {
            fill(value, variables);
            variables[var.0 as usize].ty = value.ty.clone();
            fill(body, variables);
        }
        ExprKind::Each(each) => {
            fill_source(&mut each.source, variables);
            fill(&mut each.body, variables);
        }
        ExprKind::Loop(inner) => {
            for (var, first) in &mut inner.state {
                fill(first, variables);
                variables[var.0 as usize].ty = first.ty.clone();
            }
            if let Some((source, done)) = &mut inner.over {
                fill_source(source, variables);
                fill(done, variables);
            }
            fill(&mut inner.body, variables);
        }
        kind => {
            match kind {
                ExprKind::Try { error, .. } => variables[error.0 as usize].ty = Type::String,
                ExprKind::Call(callee, _) => expr.ty = results[callee.0 as usize].clone(),
                _ => {}
            }
            expr.children_mut().into_iter().for_each(|child| fill(child, variables));
        }
    }
    if let Some(ty) = expr.kind.derived_type() {
        expr.ty = ty;
    }
}

/// Of a token that starts with a sigil.
pub fn name(token: &str) -> Read<String> {
    let name = &token[1..];
    Ok(if name.starts_with('"') { string(name)?.to_string() } else { name.into() })
}

pub fn string(token: &str) -> Read<JsString> {
    let mut units = Vec::new();
    let mut rest = &token[1..token.len() - 1];
    while let Some((plain, escape)) = rest.split_once('\\') {
        units.extend(plain.encode_utf16());
        let (unit, length) = match escape.as_bytes()[0] {
            b'u' => (escape.get(1..5).and_then(|hex| u16::from_str_radix(hex, 16).ok()), 5),
            b'n' => (Some(0x0a), 1),
            other => (matches!(other, b'"' | b'\\').then_some(other.into()), 1),
        };
        units.push(unit.ok_or_else(|| format!("{token} has an unknown escape"))?);
        rest = &escape[length..];
    }
    Ok(units.into_iter().chain(rest.encode_utf16()).collect())
}

pub fn plain_constant(value: Value) -> Expr {
    let ty = Type::singleton(&value).expect("it is a primitive").base();
    Expr::constant(value, ty)
}

pub fn op(word: &str) -> Read<Op> {
    Op::ALL.iter().copied().find(|op| op.name() == word).ok_or_else(|| format!("`{word}` is not an operation"))
}

pub fn method(word: &str) -> Read<Method> {
    Method::ALL.into_iter().find(|method| method.name() == word).ok_or_else(|| format!("`{word}` is not a method"))
}

pub fn simple_type(word: &str) -> Read<Type> {
    let simple = [Type::Never, Type::Bool, Type::Number, Type::BigInt, Type::String, Type::Date];
    simple.into_iter().find(|ty| ty.to_string() == word).ok_or_else(|| format!("`{word}` is not a type"))
}

pub fn generic_type(word: &str, arguments: Vec<Type>) -> Read<Type> {
    match (word, &arguments.into_iter().map(Arc::new).collect::<Vec<_>>()[..]) {
        ("Array", [element]) => Ok(Type::Array(element.clone())),
        ("Set", [element]) => Ok(Type::Set(element.clone())),
        ("Dict", [value]) => Ok(Type::Dict(value.clone())),
        ("Map", [key, value]) => Ok(Type::Map(key.clone(), value.clone())),
        _ => Err(format!("`{word}` does not take these type arguments")),
    }
}

pub fn instance(class: &str, argument: Value) -> Read<Value> {
    let pair = |pair: &Value| match pair {
        Value::Array(pair) if pair.len() == 2 => Ok((pair[0].clone(), pair[1].clone())),
        _ => Err(format!("{pair} is not a pair")),
    };
    match (class, argument) {
        ("Set", Value::Array(elements)) => Ok(Value::Set(elements)),
        ("Map", Value::Array(pairs)) => Ok(Value::Map(Arc::new(pairs.iter().map(pair).collect::<Read<_>>()?))),
        ("Date", Value::Number(ms)) => Ok(Value::Date(ms)),
        (_, argument) => Err(format!("`new {class}` does not take {argument}")),
    }
}
