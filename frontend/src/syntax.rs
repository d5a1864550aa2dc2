//! A file's text to its top-level declarations, imports and exports.

use std::sync::Arc;

use eutaxy_ir::{Diagnostic, JsString, Span};
use indexmap::{IndexMap, IndexSet};
use rustc_hash::FxHashSet;
use swc_core::common::{BytePos, GLOBALS, Mark, Spanned, SyntaxContext};
use swc_core::ecma::ast::*;
use swc_core::ecma::parser::{self, EsSyntax, Parser, StringInput, TsSyntax};
use swc_core::ecma::transforms::base::resolver;
use swc_core::ecma::visit::{Visit, VisitMutWith, VisitWith};

use crate::ast::{Written, bound_names};
use crate::mutation::Flows;

pub const MAX_FILE_BYTES: usize = 4 << 20;
pub const MAX_NESTING: usize = 1_000;

#[derive(Default, PartialEq)]
pub struct Syntax {
    pub errors: Vec<Diagnostic>,
    pub values: IndexMap<String, Arc<Declaration>>,
    /// Interfaces of one name merge, so there may be several.
    pub types: IndexMap<String, Vec<Decl>>,
    /// The top-level statements that declare nothing.
    pub statements: Vec<Stmt>,
    pub imports: IndexMap<String, Import>,
    pub exports: IndexMap<String, Export>,
    /// The specifiers of `export * from`.
    pub star_exports: Vec<String>,
    /// Each specifier, with where it stands and whether it is there at run time.
    pub specifiers: IndexMap<String, (Span, bool)>,
    pub flows: Flows,
    /// The scopes that mark a name as the module's or as a global.
    pub outer_scopes: [SyntaxContext; 2],
    /// Names, at any depth, that are assigned after their declaration.
    pub reassigned: FxHashSet<Id>,
}

#[derive(Debug, PartialEq)]
pub enum Declaration {
    Function {
        function: Function,
        overloaded: bool,
    },
    Variable(VarDeclarator),
    Enum(TsEnumDecl),
    Class(Class),
    /// What it is, in words that follow "is".
    Other(&'static str),
}

#[derive(Clone, PartialEq)]
pub struct Import {
    pub specifier: String,
    /// `None` for the whole namespace.
    pub name: Option<String>,
    pub span: Span,
}

#[derive(PartialEq)]
pub enum Export {
    Local(String, Span),
    From(Import),
}

/// Positions start at 1, as 0 means "none" to swc.
pub fn span(file: &Arc<str>, span: swc_core::common::Span) -> Span {
    Span { file: file.clone(), start: span.lo.0.saturating_sub(1), end: span.hi.0.saturating_sub(1) }
}

pub fn js_string(text: &swc_core::atoms::Wtf8Atom) -> JsString {
    text.to_ill_formed_utf16().collect()
}

impl Syntax {
    pub fn parse(path: &Arc<str>, text: &str) -> Self {
        GLOBALS.set(&Default::default(), || match parse_module(path, text) {
            Ok(mut module) => {
                let marks = [Mark::new(), Mark::new()];
                module.visit_mut_with(&mut resolver(marks[0], marks[1], true));
                let outer_scopes = marks.map(|mark| SyntaxContext::empty().apply_mark(mark));
                let flows = Flows::of(&module, path, outer_scopes);
                let syntax = Self { outer_scopes, flows, reassigned: Written::in_node(&module), ..Self::default() };
                let mut index = Index { path, syntax, overloaded: IndexSet::new() };
                module.body.into_iter().for_each(|item| index.item(item));
                index.syntax
            }
            Err(errors) => Self { errors, ..Self::default() },
        })
    }
}

fn parse_module(path: &Arc<str>, text: &str) -> Result<Module, Vec<Diagnostic>> {
    let refuse = |message: String| Err(vec![Diagnostic::error(Span { file: path.clone(), start: 0, end: 0 }, message)]);
    let too_deep = || refuse(format!("this file nests more than {MAX_NESTING} levels deep"));
    if text.len() > MAX_FILE_BYTES {
        return refuse(format!("this file is larger than {} MiB", MAX_FILE_BYTES >> 20));
    }
    // The parser recurses on brackets, so they are counted first. The margin allows for those in strings.
    let open_brackets = text.bytes().scan(0usize, |open, byte| {
        *open = (*open + usize::from(b"([{".contains(&byte))).saturating_sub(usize::from(b")]}".contains(&byte)));
        Some(*open)
    });
    if open_brackets.max() > Some(4 * MAX_NESTING) {
        return too_deep();
    }
    let extension = path.rsplit('.').next().unwrap_or_default().to_ascii_lowercase();
    let syntax = match extension.as_str() {
        "js" | "mjs" | "jsx" | "cjs" => parser::Syntax::Es(EsSyntax { jsx: true, ..Default::default() }),
        _ => parser::Syntax::Typescript(TsSyntax {
            tsx: extension == "tsx",
            dts: path.ends_with(".d.ts"),
            decorators: true,
            ..Default::default()
        }),
    };
    let mut parser = Parser::new(syntax, StringInput::new(text, BytePos(1), BytePos(1 + text.len() as u32)), None);
    let parsed = if extension == "json" { parser.parse_expr().map(json_module) } else { parser.parse_module() };
    let mut errors = parser.take_errors();
    match parsed {
        Ok(module) if errors.is_empty() => {
            let mut depth = Depth::default();
            module.visit_with(&mut depth);
            return if depth.exceeded { too_deep() } else { Ok(module) };
        }
        Ok(_) => {}
        Err(error) => errors.push(error),
    }
    Err(errors.iter().map(|error| Diagnostic::error(span(path, error.span()), error.kind().msg())).collect())
}

fn json_module(expr: Box<Expr>) -> Module {
    let export = ExportDefaultExpr { span: expr.span(), expr };
    Module { body: vec![ModuleDecl::from(export).into()], ..Module::default() }
}

#[derive(Default)]
struct Depth {
    level: usize,
    exceeded: bool,
}

impl Depth {
    fn descend(&mut self, node: &impl VisitWith<Self>) {
        self.level += 1;
        self.exceeded |= self.level > MAX_NESTING;
        if !self.exceeded {
            node.visit_children_with(self);
        }
        self.level -= 1;
    }
}

impl Visit for Depth {
    fn visit_expr(&mut self, node: &Expr) {
        self.descend(node);
    }

    fn visit_stmt(&mut self, node: &Stmt) {
        self.descend(node);
    }

    fn visit_ts_type(&mut self, node: &TsType) {
        self.descend(node);
    }
}

struct Index<'a> {
    path: &'a Arc<str>,
    syntax: Syntax,
    overloaded: IndexSet<String>,
}

impl Index<'_> {
    fn specifier(&mut self, source: &Str, type_only: bool) -> String {
        let specifier = source.value.to_string_lossy().into_owned();
        let place = (span(self.path, source.span), false);
        self.syntax.specifiers.entry(specifier.clone()).or_insert(place).1 |= !type_only;
        specifier
    }

    fn export_local(&mut self, exported: String, local: String, at: swc_core::common::Span) {
        self.syntax.exports.insert(exported, Export::Local(local, span(self.path, at)));
    }

    fn item(&mut self, item: ModuleItem) {
        let declaration = match item {
            ModuleItem::ModuleDecl(declaration) => declaration,
            ModuleItem::Stmt(Stmt::Decl(declaration)) => return drop(self.declare(declaration)),
            ModuleItem::Stmt(statement) => return self.syntax.statements.push(statement),
        };
        match declaration {
            ModuleDecl::Import(import) => self.import(&import),
            ModuleDecl::ExportNamed(export) => self.export_list(&export),
            ModuleDecl::ExportAll(export) => {
                let specifier = self.specifier(&export.src, export.type_only);
                self.syntax.star_exports.push(specifier);
            }
            ModuleDecl::ExportDecl(export) => {
                for name in self.declare(export.decl) {
                    self.export_local(name.sym.to_string(), name.sym.to_string(), name.span);
                }
            }
            ModuleDecl::ExportDefaultExpr(export) => {
                let name = Ident::new_no_ctxt("default".into(), export.span);
                let declarator = VarDeclarator {
                    span: export.span,
                    name: name.clone().into(),
                    init: Some(export.expr),
                    definite: false,
                };
                self.value(&name, Declaration::Variable(declarator));
                self.export_local("default".into(), "default".into(), export.span);
            }
            ModuleDecl::ExportDefaultDecl(export) => {
                let named =
                    |ident: Option<Ident>| ident.unwrap_or_else(|| Ident::new_no_ctxt("default".into(), export.span));
                let declaration = match export.decl {
                    DefaultDecl::Fn(f) => FnDecl { ident: named(f.ident), declare: false, function: f.function }.into(),
                    DefaultDecl::Class(c) => ClassDecl { ident: named(c.ident), declare: false, class: c.class }.into(),
                    DefaultDecl::TsInterfaceDecl(interface) => Decl::TsInterface(interface),
                };
                for name in self.declare(declaration) {
                    self.export_local("default".into(), name.sym.to_string(), name.span);
                }
            }
            _ => {}
        }
    }

    fn import(&mut self, import: &ImportDecl) {
        let types_only = !import.specifiers.is_empty() && import.specifiers.iter().all(|name| name.is_type_only());
        let specifier = self.specifier(&import.src, import.type_only || types_only);
        for each in &import.specifiers {
            let name = match each {
                ImportSpecifier::Named(named) => {
                    Some(named.imported.as_ref().map_or_else(|| named.local.sym.to_string(), export_name))
                }
                ImportSpecifier::Default(_) => Some("default".into()),
                ImportSpecifier::Namespace(_) => None,
            };
            let import = Import { specifier: specifier.clone(), name, span: span(self.path, each.span()) };
            self.syntax.imports.insert(each.local().sym.to_string(), import);
        }
    }

    fn export_list(&mut self, export: &NamedExport) {
        let specifier = export.src.as_ref().map(|source| self.specifier(source, export.type_only));
        for each in &export.specifiers {
            let (exported, name) = match each {
                ExportSpecifier::Named(named) => {
                    (export_name(named.exported.as_ref().unwrap_or(&named.orig)), Some(export_name(&named.orig)))
                }
                ExportSpecifier::Namespace(namespace) => (export_name(&namespace.name), None),
                ExportSpecifier::Default(default) => (default.exported.sym.to_string(), Some("default".into())),
            };
            match specifier.clone() {
                Some(specifier) => {
                    let import = Import { specifier, name, span: span(self.path, each.span()) };
                    self.syntax.exports.insert(exported, Export::From(import));
                }
                None => self.export_local(exported, name.unwrap_or_default(), each.span()),
            }
        }
    }

    fn value(&mut self, name: &Ident, declaration: Declaration) {
        let declaration = if self.syntax.reassigned.contains(&name.to_id()) {
            Declaration::Other("assigned again after its declaration")
        } else if self.syntax.values.contains_key(name.sym.as_str()) {
            Declaration::Other("declared more than once")
        } else {
            declaration
        };
        self.syntax.values.insert(name.sym.to_string(), Arc::new(declaration));
    }

    /// Gives the names that it declares.
    fn declare(&mut self, declaration: Decl) -> Vec<Ident> {
        let type_name = match &declaration {
            Decl::TsInterface(interface) => Some(interface.id.clone()),
            Decl::TsTypeAlias(alias) => Some(alias.id.clone()),
            Decl::TsEnum(members) => Some(members.id.clone()),
            Decl::Class(class) => Some(class.ident.clone()),
            _ => None,
        };
        if let Some(name) = &type_name {
            self.syntax.types.entry(name.sym.to_string()).or_default().push(declaration.clone());
        }
        let ambient = || Declaration::Other("only declared, and defined elsewhere");
        let mut values = Vec::new();
        match declaration {
            Decl::Fn(f) if f.declare => values.push((f.ident, ambient())),
            Decl::Fn(f) if f.function.body.is_none() => drop(self.overloaded.insert(f.ident.sym.to_string())),
            Decl::Fn(f) => {
                let overloaded = self.overloaded.contains(f.ident.sym.as_str());
                values.push((f.ident, Declaration::Function { function: *f.function, overloaded }));
            }
            Decl::Var(variables) => {
                for declarator in &variables.decls {
                    let declared =
                        || if variables.declare { ambient() } else { Declaration::Variable(declarator.clone()) };
                    values.extend(bound_names(&declarator.name).into_iter().map(|name| (name, declared())));
                }
            }
            Decl::TsEnum(members) => values.push((members.id.clone(), Declaration::Enum(*members))),
            Decl::Class(class) => values.push((class.ident, Declaration::Class(*class.class))),
            Decl::TsModule(module) => {
                let name = module.id.as_ident().filter(|_| !module.global).cloned();
                values.extend(name.map(|name| (name, Declaration::Other("a namespace"))));
            }
            Decl::Using(_) | Decl::TsInterface(_) | Decl::TsTypeAlias(_) => {}
        }
        let names = values.iter().map(|(name, _)| name.clone()).chain(type_name).collect();
        values.into_iter().for_each(|(name, declaration)| self.value(&name, declaration));
        names
    }
}

fn export_name(name: &ModuleExportName) -> String {
    name.atom().to_string()
}
