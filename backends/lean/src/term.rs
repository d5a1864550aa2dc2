//! Lean terms, built through constructors that fold constants away, and their layout.

use std::fmt;
use std::rc::Rc;

use eutaxy_ir::with_stack;
use pretty::RcDoc;

pub type Doc = RcDoc<'static>;

pub const WIDTH: usize = 110;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Term(Rc<Node>);

#[derive(Debug, PartialEq, Eq, Hash)]
enum Node {
    /// A local, a literal, or a name from Lean's library.
    Atom(String),
    /// A definition of the module or of the prelude, and what follows its name, such as a constructor.
    Global(String, String),
    Apply(Term, Vec<Term>),
    Infix(&'static str, Term, Term),
    Prefix(&'static str, Term),
    Dot(Term, String),
    /// The flag names the condition, for a proof of termination.
    If(bool, Term, Term, Term),
    Let(Binder, Term, Term),
    /// `fun`, `∀` or `∃`.
    Bind(&'static str, Vec<Binder>, Term),
    Typed(Term, Term),
    Bracket(&'static str, Vec<Term>, &'static str),
    Structure(Vec<(String, Term)>, Term),
    Match(Term, Vec<(String, Term)>),
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Binder {
    pub name: String,
    pub ty: Term,
}

impl Binder {
    pub fn term(&self) -> Term {
        atom(&self.name)
    }

    pub fn doc(&self) -> Doc {
        text(format!("({} : ", self.name)).append(self.ty.doc(0).nest(2)).append(")")
    }
}

fn node(node: Node) -> Term {
    Term(Rc::new(node))
}

pub fn atom(text: impl ToString) -> Term {
    node(Node::Atom(text.to_string()))
}

pub fn global(name: &str) -> Term {
    member(name, "")
}

pub fn member(name: &str, suffix: &str) -> Term {
    node(Node::Global(name.to_owned(), suffix.to_owned()))
}

/// An application of something in the prelude.
pub fn js(name: &str, arguments: impl IntoIterator<Item = Term>) -> Term {
    global(&format!("Js.{name}")).apply(arguments)
}

pub fn integer(value: impl ToString) -> Term {
    let text = value.to_string();
    text.strip_prefix('-').map_or_else(|| atom(&text), |magnitude| atom(magnitude).negated())
}

pub fn list(items: impl IntoIterator<Item = Term>) -> Term {
    node(Node::Bracket("[", items.into_iter().collect(), "]"))
}

/// One item is itself, and none is `()`.
pub fn tuple(items: impl IntoIterator<Item = Term>) -> Term {
    let mut items: Vec<_> = items.into_iter().collect();
    if items.len() == 1 { items.remove(0) } else { node(Node::Bracket("(", items, ")")) }
}

pub fn tuple_type(items: impl IntoIterator<Item = Term>) -> Term {
    let items: Vec<_> = items.into_iter().collect();
    items.into_iter().rev().reduce(|rest, item| item.infix("×", rest)).unwrap_or_else(|| atom("Unit"))
}

pub fn structure(fields: Vec<(String, Term)>, ty: Term) -> Term {
    node(Node::Structure(fields, ty))
}

pub fn all(terms: impl IntoIterator<Item = Term>) -> Term {
    terms.into_iter().fold(atom(true), Term::and)
}

/// The conjunction of propositions.
pub fn conjunction(terms: impl IntoIterator<Item = Term>) -> Term {
    let terms: Vec<_> = terms.into_iter().filter(|term| !term.is("True")).collect();
    terms.into_iter().rev().reduce(|rest, term| term.infix("∧", rest)).unwrap_or_else(|| atom("True"))
}

pub fn branch(condition: Term, then: Term, otherwise: Term) -> Term {
    if then == otherwise || condition.is("true") {
        then
    } else if condition.is("false") {
        otherwise
    } else {
        node(Node::If(false, condition, then, otherwise))
    }
}

/// `branch` on booleans.
pub fn decision(condition: Term, then: Term, otherwise: Term) -> Term {
    match () {
        () if otherwise.is("false") => condition.and(then),
        () if then.is("true") => condition.or(otherwise),
        () if otherwise.is("true") => condition.not().or(then),
        () if then.is("false") => condition.not().and(otherwise),
        () => branch(condition, then, otherwise),
    }
}

pub fn guarded(condition: Term, then: Term, otherwise: Term) -> Term {
    node(Node::If(true, condition, then, otherwise))
}

/// Leaves out a binding that nothing uses.
pub fn bind(binder: Binder, value: Term, body: Term) -> Term {
    match () {
        () if body.is(&binder.name) => value.typed_if_unclear(binder.ty),
        () if body.mentions(&binder.name) => node(Node::Let(binder, value, body)),
        () => body,
    }
}

pub fn lambda(binders: impl IntoIterator<Item = Binder>, body: Term) -> Term {
    node(Node::Bind("fun", binders.into_iter().collect(), body))
}

pub fn forall(binders: impl IntoIterator<Item = Binder>, body: Term) -> Term {
    let binders: Vec<_> = binders.into_iter().collect();
    if binders.is_empty() || body.is("True") { body } else { node(Node::Bind("∀", binders, body)) }
}

pub fn exists(binders: impl IntoIterator<Item = Binder>, body: Term) -> Term {
    node(Node::Bind("∃", binders.into_iter().collect(), body))
}

pub fn cases(subject: Term, arms: Vec<(String, Term)>) -> Term {
    node(Node::Match(subject, arms))
}

impl Term {
    pub fn is(&self, text: &str) -> bool {
        matches!(&*self.0, Node::Atom(own) if own == text)
    }

    pub fn apply(self, arguments: impl IntoIterator<Item = Term>) -> Term {
        let arguments: Vec<_> = arguments.into_iter().collect();
        match &*self.0 {
            _ if arguments.is_empty() => self,
            Node::Apply(function, first) => node(Node::Apply(function.clone(), [first.clone(), arguments].concat())),
            _ => node(Node::Apply(self, arguments)),
        }
    }

    pub fn infix(self, operator: &'static str, right: Term) -> Term {
        node(Node::Infix(operator, self, right))
    }

    pub fn dot(self, name: impl ToString) -> Term {
        node(Node::Dot(self, name.to_string()))
    }

    pub fn method(self, name: &str, argument: Term) -> Term {
        self.dot(name).apply([argument])
    }

    pub fn typed(self, ty: Term) -> Term {
        node(Node::Typed(self, ty))
    }

    /// Without its type Lean would take `0 - 1` for a natural number, and not know what `[]` holds.
    pub fn typed_if_unclear(self, ty: Term) -> Term {
        if self.shows_its_type() { self } else { self.typed(ty) }
    }

    fn shows_its_type(&self) -> bool {
        match &*self.0 {
            Node::Atom(text) => {
                !text.starts_with(|first: char| first.is_ascii_digit() || first == '.')
                    && !["none", "default"].contains(&text.as_str())
            }
            Node::Global(..) | Node::Dot(..) | Node::Typed(..) | Node::Structure(..) => true,
            Node::Apply(function, arguments) if ["some", "min", "max"].iter().any(|name| function.is(name)) => {
                arguments[0].shows_its_type()
            }
            Node::Apply(function, _) => *function != global("Js.throw") && function.shows_its_type(),
            Node::Infix("+" | "-" | "*" | "++", left, right) => left.shows_its_type() || right.shows_its_type(),
            // A comparison is a proposition until something asks for a boolean.
            Node::Infix(operator, ..) => !["<", "≤", ">", "≥"].contains(operator),
            Node::Prefix(operator, inner) => *operator == "!" || inner.shows_its_type(),
            Node::Bracket("(", items, _) => items.iter().all(Term::shows_its_type),
            Node::Bracket(..) | Node::If(..) | Node::Let(..) | Node::Bind(..) | Node::Match(..) => false,
        }
    }

    /// Of a tuple with `count` items.
    pub fn item(self, index: usize, count: usize) -> Term {
        if let (Node::Bracket("(", items, _), 2..) = (&*self.0, count) {
            return items[index].clone();
        }
        let rest = (0..index).fold(self, |tuple, _| tuple.dot(2));
        if index + 1 < count { rest.dot(1) } else { rest }
    }

    pub fn negated(self) -> Term {
        node(Node::Prefix("-", self))
    }

    pub fn not(self) -> Term {
        match &*self.0 {
            Node::Atom(text) if text == "true" || text == "false" => atom(text == "false"),
            Node::Prefix("!", inner) => inner.clone(),
            Node::Infix("==", left, right) => left.clone().infix("!=", right.clone()),
            Node::Infix("!=", left, right) => left.clone().infix("==", right.clone()),
            _ => node(Node::Prefix("!", self)),
        }
    }

    pub fn and(self, right: Term) -> Term {
        self.connect("&&", right, "true", "false")
    }

    pub fn or(self, right: Term) -> Term {
        self.connect("||", right, "false", "true")
    }

    fn connect(self, operator: &'static str, right: Term, neutral: &str, decisive: &str) -> Term {
        match () {
            () if self.is(neutral) || right.is(decisive) => right,
            () if right.is(neutral) || self.is(decisive) || self == right => self,
            () => self.infix(operator, right),
        }
    }

    /// The proposition that this boolean is true.
    pub fn holds(self) -> Term {
        match &*self.0 {
            Node::Atom(text) if text == "true" => atom("True"),
            Node::Infix("<" | "≤" | ">" | "≥", ..) => self,
            _ => self.typed_if_unclear(atom("Bool")).infix("=", atom(true)),
        }
    }

    pub fn implies(self, conclusion: Term) -> Term {
        if self.is("True") || conclusion.is("True") { conclusion } else { self.infix("→", conclusion) }
    }

    fn children(&self) -> Vec<&Term> {
        match &*self.0 {
            Node::Atom(_) | Node::Global(..) => Vec::new(),
            Node::Apply(function, arguments) => std::iter::once(function).chain(arguments).collect(),
            Node::Infix(_, a, b) | Node::Typed(a, b) => vec![a, b],
            Node::Prefix(_, inner) | Node::Dot(inner, _) => vec![inner],
            Node::If(_, condition, then, otherwise) => vec![condition, then, otherwise],
            Node::Let(binder, value, body) => vec![&binder.ty, value, body],
            Node::Bind(_, binders, body) => binders.iter().map(|binder| &binder.ty).chain([body]).collect(),
            Node::Bracket(_, items, _) => items.iter().collect(),
            Node::Structure(parts, first) | Node::Match(first, parts) => {
                std::iter::once(first).chain(parts.iter().map(|(_, part)| part)).collect()
            }
        }
    }

    fn descendants(&self) -> impl Iterator<Item = &Term> {
        let mut pending = vec![self];
        std::iter::from_fn(move || {
            let next = pending.pop()?;
            pending.extend(next.children().into_iter().rev());
            Some(next)
        })
    }

    pub fn mentions(&self, local: &str) -> bool {
        self.descendants().any(|term| term.is(local))
    }

    pub fn globals(&self) -> impl Iterator<Item = &str> {
        self.descendants().filter_map(|term| if let Node::Global(name, _) = &*term.0 { Some(&name[..]) } else { None })
    }

    /// In parentheses unless it binds at least as tightly as `level`.
    pub fn doc(&self, level: u32) -> Doc {
        let (own, doc) = with_stack(|| self.layout());
        if own < level { text("(").append(doc.nest(1)).append(")") } else { doc }
    }

    fn layout(&self) -> (u32, Doc) {
        const ATOM: u32 = 1024;
        let indented = |doc: Doc| Doc::line().append(doc).nest(2);
        match &*self.0 {
            Node::Atom(own) => (ATOM, text(own)),
            Node::Global(name, suffix) => (ATOM, text(format!("{name}{suffix}"))),
            Node::Apply(function, arguments) => {
                let arguments = Doc::concat(arguments.iter().map(|argument| indented(argument.doc(ATOM))));
                (ATOM - 1, function.doc(ATOM).append(arguments).group())
            }
            Node::Infix(operator, left, right) => {
                let (own, on_left, on_right) = precedence(operator);
                let head = left.doc(on_left).append(text(format!(" {operator}")));
                (own, head.append(Doc::line().append(right.doc(on_right)).group()))
            }
            Node::Prefix("-", inner) => (75, text("-").append(inner.doc(76))),
            Node::Prefix(operator, inner) => (40, text(operator).append(inner.doc(ATOM - 1))),
            Node::Dot(inner, name) => (ATOM, inner.doc(ATOM).append(text(format!(".{name}")))),
            Node::If(named, condition, then, otherwise) => {
                let head = text(if *named { "if _falls : " } else { "if " }).append(condition.doc(1).nest(2));
                let head = head.append(" then").append(indented(then.doc(0))).group();
                let rest = match &*otherwise.0 {
                    Node::If(..) => text(" ").append(otherwise.doc(0)),
                    _ => indented(otherwise.doc(0)).group(),
                };
                (0, head.append(Doc::line()).append("else").append(rest).group())
            }
            // The semicolon frees the layout from Lean's rules about columns.
            Node::Let(binder, value, body) => {
                let head = text(format!("let {} : ", binder.name)).append(binder.ty.doc(0)).append(" :=");
                let value = indented(value.doc(u32::from(matches!(&*value.0, Node::Let(..))))).group();
                (0, head.append(value).append(";").append(Doc::hardline()).append(body.doc(0)))
            }
            Node::Bind(keyword, binders, body) => {
                let binders = Doc::concat(binders.iter().map(|binder| Doc::softline().append(binder.doc()).nest(4)));
                let head = text(keyword).append(binders).append(if *keyword == "fun" { " =>" } else { "," });
                (0, head.append(indented(body.doc(0)).group()))
            }
            Node::Typed(inner, ty) => {
                (ATOM, text("(").append(inner.doc(0).nest(1)).append(" : ").append(ty.doc(0)).append(")"))
            }
            Node::Bracket(open, items, close) => {
                let items = Doc::intersperse(items.iter().map(|item| item.doc(0)), text(",").append(Doc::softline()));
                (ATOM, text(open).append(items.nest(1)).append(*close))
            }
            Node::Structure(fields, ty) => {
                let field = |(name, value): &(String, Term)| text(format!("{name} := ")).append(aligned(value.doc(1)));
                let fields = Doc::intersperse(fields.iter().map(field), text(",").append(Doc::line()));
                (ATOM, text("{ ").append(aligned(fields.group())).append(" : ").append(ty.doc(0)).append(" }"))
            }
            Node::Match(subject, arms) => {
                let arms = arms.iter().map(|(pattern, value)| {
                    let level = u32::from(value.descendants().any(|inner| matches!(&*inner.0, Node::Match(..))));
                    let arm = text(format!("| {pattern} =>")).append(indented(value.doc(level)).group());
                    Doc::hardline().append(arm)
                });
                (0, aligned(text("match ").append(subject.doc(1).nest(2)).append(" with").append(Doc::concat(arms))))
            }
        }
    }
}

/// Lean's levels: the operator's own, and those of its sides.
fn precedence(operator: &str) -> (u32, u32, u32) {
    match operator {
        "→" => (25, 26, 25),
        "∨" => (30, 31, 30),
        "∧" | "×" => (35, 36, 35),
        // They associate, so neither side needs parentheses.
        "||" => (30, 30, 30),
        "&&" => (35, 35, 35),
        "+" | "-" | "++" => (65, 65, 66),
        "*" => (70, 70, 71),
        _ => (50, 51, 51),
    }
}

pub fn text(text: impl ToString) -> Doc {
    Doc::text(text.to_string())
}

fn aligned(doc: Doc) -> Doc {
    Doc::column(move |column| {
        let doc = doc.clone();
        Doc::nesting(move |nesting| doc.clone().nest(column as isize - nesting as isize))
    })
}

impl fmt::Display for Term {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.doc(0).render_fmt(WIDTH, f)
    }
}
