//! Seeded random programs in the subset, from templates.
//!
//! In a template, `#N` is an expression of the type `N`, `#&N` any variable of it and `#!N` one that may be changed.
//! `#@N` declares a parameter, in scope from any `#;` until any `#)`; `#=N` a variable, in scope after the statement. `#^` repeats the
//! last name and `#^^` the first. `#?` is a result. `#{` is a few statements, and `#L` the same inside a loop.

use fastrand::Rng;

pub const PREAMBLE: &str = r#"
type Role = "viewer" | "editor" | "admin";
interface Line { qty: number; sku: string; note?: string }
type Event = { kind: "add"; amount: number } | { kind: "label"; text: string } | { kind: "reset" };
enum Level { Low, Mid = 5, High }
const RANK = { viewer: 0, editor: 1.5, admin: 2 } as const;
const RATES: Record<string, number> = { a: 1, ab: -2 };
const STEPS = [1, 2, 4];
class Refused extends RangeError { constructor(readonly line: { qty: number }) { super(`${line.qty.toFixed(2)}`); this.name = "Refused"; } }
const clamp = (x: number, low: number, high = 10): number => Math.min(high, Math.max(low, x));
const first = <T>(xs: readonly T[], fallback: T): T => (xs.length > 0 ? xs[0] : fallback);
const twice = <T>(f: (x: T) => T, x: T): T => f(f(x));
const adder = (by: number) => (x: number) => x + by;
const isAdd = (event: Event): event is Extract<Event, { kind: "add" }> => event.kind === "add";
function checked(x: number): number { if (!(x >= 0)) throw new Refused({ qty: x }); return x; }
function triangle(n: number): number { return n >= 1 && n <= 6 ? n + triangle(n - 1) : 0; }
function append(xs: number[], x: number): void { xs.push(x); }
"#;

/// Each type's letter, its name in TypeScript, and values to fall back on.
const TYPES: &[(char, &str, &[&str])] = &[
    (
        'N',
        "number",
        &[
            "0",
            "1",
            "2",
            "3",
            "7",
            "100",
            "(-1)",
            "(-4)",
            "0.5",
            "0.1",
            "(-0)",
            "1e21",
            "NaN",
            "Infinity",
            "2147483648",
            "9007199254740991",
        ],
    ),
    ('B', "boolean", &["true", "false"]),
    ('S', "string", &[r#""""#, r#""a""#, r#""ab""#, r#""/""#, r#""\ud83d\udce6""#]),
    ('I', "bigint", &["0n", "1n", "(-7n)", "10n"]),
    ('O', "number | undefined", &["(undefined as number | undefined)", "(3 as number | undefined)"]),
    ('Z', "string | null", &["(null as string | null)"]),
    ('K', "Role", &[r#"("viewer" as Role)"#, r#"("admin" as Role)"#]),
    ('R', "Line", &[r#"({ qty: 1, sku: "a" } as Line)"#]),
    ('U', "Event", &[r#"({ kind: "reset" } as Event)"#]),
    ('A', "number[]", &["([] as number[])", "[1, 2, 3]", "[...STEPS]"]),
    ('W', "string[]", &[r#"["a", "b"]"#]),
    ('Q', "Line[]", &["([] as Line[])"]),
    ('T', "Set<number>", &["new Set<number>()"]),
    ('M', "Map<string, number>", &["new Map<string, number>()"]),
    ('D', "Record<string, number>", &["({} as Record<string, number>)"]),
];

const EXPRESSIONS: &[(char, &[&str])] = &[
    (
        'N',
        &[
            "(#N + #N)",
            "(#N - #N)",
            "(#N * #N)",
            "(#N / #N)",
            "(#N % #N)",
            "(-#N)",
            "(#N + #N)",
            "(#N * #N)",
            "Math.floor(#N / #N)",
            "Math.round(#N / #N)",
            "Math.ceil(#N / #N)",
            "Math.trunc(#N)",
            "Math.round(#N)",
            "Math.floor(#N)",
            "Math.ceil(#N)",
            "Math.abs(#N)",
            "Math.sign(#N)",
            "Math.min(#N, #N)",
            "Math.max(#N, #N, #N)",
            "(#N & #N)",
            "(#N | #N)",
            "(#N ^ #N)",
            "(~#N)",
            "(#N << #N)",
            "(#N >> #N)",
            "(#N >>> #N)",
            "Math.imul(#N, #N)",
            "(2 ** #N)",
            "Math.pow(#N, 2)",
            "(#B ? #N : #N)",
            "(#N || #N)",
            "(#N && #N)",
            "(#O ?? #N)",
            "(#O || #N)",
            "Number(#B)",
            "Number(#I)",
            "clamp(#N, #N)",
            "clamp(#N, #N, #O)",
            "checked(#N)",
            "triangle(#N)",
            "adder(#N)(#N)",
            "twice((#@N) => #N#), #N)",
            "RANK[#K]",
            "(RATES[#S] ?? #N)",
            "Level.High",
            "STEPS[#N]",
            "#R.qty",
            "#S.length",
            "#S.indexOf(#S)",
            "#S.charCodeAt(#N)",
            "(#Z?.length ?? #N)",
            "(#&U.kind === \"add\" ? #^.amount : #N)",
            "(isAdd(#&U) ? #^.amount : #N)",
            "(#&O === undefined ? #N : #^)",
            "#A.length",
            "#A[#N]",
            "first(#A, #N)",
            "#A.indexOf(#N)",
            "#A.lastIndexOf(#N)",
            "#A.findIndex((#@N) => #B)",
            "#A.reduce((#@N, #@N) => #N#), #N)",
            "#A.reduce((#@N, #@N, #@N) => #N)",
            "Math.max(...#A)",
            "Math.min(#N, ...#A)",
            "#Q[#N].qty",
            "#Q.reduce((#@N, #@R) => #N#), 0)",
            "#A.reduceRight((#@N, #@N) => #N#), 1)",
            "#T.size",
            "#M.size",
            "(#!N += #N)",
            "(#!N++)",
            "#!A.push(#N)",
        ],
    ),
    (
        'B',
        &[
            "(#N < #N)",
            "(#N <= #N)",
            "(#N > #N)",
            "(#N >= #N)",
            "(#N === #N)",
            "(#N !== #N)",
            "Object.is(#N, #N)",
            "(#B && #B)",
            "(#B || #B)",
            "(!#B)",
            "(!#N)",
            "(!!#S)",
            "(#B === #B)",
            "Number.isInteger(#N)",
            "Number.isSafeInteger(#N)",
            "Number.isFinite(#O)",
            "Number.isNaN(#N)",
            "(#S === #S)",
            "(#S < #S)",
            "#S.startsWith(#S)",
            "#S.endsWith(#S)",
            "#S.includes(#S)",
            "/^[a-b]+\\/?$/i.test(#S)",
            "/\\d|^.$/.test(#S)",
            "(#I < #I)",
            "(#I === #I)",
            "(#O === #O)",
            "(#O == null)",
            "(#Z === #S)",
            "(typeof #O === \"number\")",
            "(#K === #K)",
            "(#K !== \"admin\")",
            "(#U.kind === \"reset\")",
            "(\"text\" in #U)",
            "(\"note\" in #R)",
            "(#R.note === #Z)",
            "#A.includes(#N)",
            "#W.includes(#S)",
            "#A.some((#@N) => #B)",
            "#A.every((#@N, #@N) => #B)",
            "#Q.every((#@R) => #B)",
            "#T.has(#N)",
            "#M.has(#S)",
            "(#S in #D)",
            "Object.hasOwn(#D, #S)",
            "#!T.delete(#N)",
        ],
    ),
    (
        'S',
        &[
            "(#S + #S)",
            "`${#S}/${#N}`",
            "(#S + #N)",
            "String(#I)",
            "`${#B}${#O}${#Z}`",
            "#S.slice(#N)",
            "#S.slice(#N, #N)",
            "#S.substring(#N, #O)",
            "#S.charAt(#N)",
            "(#S.at(#N) ?? #S)",
            "(#Z ?? #S)",
            "(#Z || #S)",
            "(#B ? #S : #S)",
            "#K",
            "#R.sku",
            "(#R.note ?? #S)",
            "#U.kind",
            "#A.join(#S)",
            "#W.join()",
            "#S.trim()",
            "#S.padStart(3, #S)",
            "(typeof #Z)",
        ],
    ),
    (
        'I',
        &[
            "(#I + #I)",
            "(#I - #I)",
            "(#I * #I)",
            "(#I / #I)",
            "(#I % #I)",
            "(-#I)",
            "BigInt(#N)",
            "(#I ** 2n)",
            "(#I & #I)",
            "(#I >> 1n)",
            "(#B ? #I : #I)",
        ],
    ),
    (
        'O',
        &[
            "(#B ? #N : undefined)",
            "#A.at(#N)",
            "#A.find((#@N) => #B)",
            "#A.findLast((#@N) => #B)",
            "#M.get(#S)",
            "#D[#S]",
            "#Q.find((#@R) => #B#))?.qty",
            "#Z?.length",
            "#R.note?.indexOf(#S)",
            "#!A.pop()",
            "#!A.shift()",
        ],
    ),
    ('Z', &["(#B ? #S : null)", "(#W[#N] ?? null)", "(#&U.kind === \"label\" ? #^.text : null)"]),
    ('K', &["(#B ? #K : #K)"]),
    (
        'R',
        &[
            "({ qty: #N, sku: #S })",
            "({ ...#R, qty: #N })",
            "({ note: #S, ...#R })",
            "({ ...#R, ...#R })",
            "(#Q[#N] ?? #R)",
            "({ ...#R, ...(#B ? { note: #S } : {}) })",
            "(#B ? #R : #R)",
        ],
    ),
    ('U', &["({ kind: \"add\", amount: #N } as Event)", "({ kind: \"label\", text: #S } as Event)", "(#B ? #U : #U)"]),
    (
        'A',
        &[
            "[#N, #N]",
            "[...#A, #N]",
            "[#N, ...#A, ...#A]",
            "#A.map((#@N) => #N)",
            "#A.map((#@N, #@N) => #N)",
            "#A.filter((#@N) => #B)",
            "#A.slice(#N)",
            "#A.slice(#N, #O)",
            "#A.concat(#A, #N)",
            "#A.flatMap((#@N) => #A)",
            "#A.toReversed()",
            "#A.with(#N, #N)",
            "Array.from(#A, (#@N) => #N)",
            "#Q.map((#@R) => #N)",
            "Array.from({ length: Math.min(#N, 4) }, (_, #@N) => #N)",
            "[...#T]",
            "[...#M.values()]",
            "Object.values(#D)",
            "Object.values(RANK)",
            "(#B ? #A : #A)",
            "#!A.splice(#N, #N, #N)",
            "#A.map((#@N) => #O#)).filter((x) => x !== undefined)",
        ],
    ),
    (
        'W',
        &[
            "[...#S]",
            "#S.split(#S)",
            "#A.map(String)",
            "#Q.map((#@R) => #S)",
            "Array.from(#M.keys())",
            "Object.keys(#D)",
            "[#S, ...#W]",
        ],
    ),
    ('Q', &["[#R]", "[...#Q, #R]", "#Q.filter((#@R) => #B)", "#Q.map((#@R) => #R)", "#A.map((#@N) => #R)"]),
    ('T', &["new Set(#A)", "new Set(#T).add(#N)"]),
    ('M', &["new Map(#M).set(#S, #N)", "new Map(#Q.map((#@R) => [#S, #N]))"]),
    ('D', &["({ ...#D, [#S]: #N })", "Object.fromEntries(#M)"]),
];

const STATEMENTS: &[&str] = &[
    "let #=N = #N;",
    "let #=N = #N;",
    "let #=B = #B;",
    "let #=S = #S;",
    "let #=I = #I;",
    "let #=O: number | undefined = #O;",
    "let #=U: Event = #U;",
    "let #=A = [...#A];",
    "let #=A: number[] = [];",
    "let #=A = #A;",
    "let #=R: Line = { ...#R };",
    "let #=R = #R;",
    "let #=Q = [...#Q];",
    "let #=T = new Set(#T);",
    "let #=M = new Map(#M);",
    "let #=D = { ...#D };",
    "let { qty: #=N, note: #=S = #S } = #R;",
    "let [#=N = #N, ...#=A] = #A;",
    "#!N = #N;",
    "#!N += #N;",
    "#!N--;",
    "#!B = #B;",
    "#!B ||= #B;",
    "#!S += #S;",
    "#!I *= #I;",
    "#!O = #O;",
    "#!O ??= #N;",
    "#!U = #U;",
    "#!A = #A;",
    "#!A = #!A;",
    "#!A.push(#N);",
    "#!A.push(...#A);",
    "#!A.unshift(#N);",
    "#!A.reverse();",
    "#!A[#N] = #N;",
    "append(#!A, #N);",
    "#!R.qty += #N;",
    "#!R.note = #S;",
    "delete #!R.note;",
    "#!R = #R;",
    "#!Q.push(#R);",
    "#!Q.push(#!R);",
    "#!T.add(#N);",
    "#!M.set(#S, #N);",
    "#!M.delete(#S);",
    "#!D[#S] = #N;",
    "[#!N, #!N] = [#N, #N];",
    "if (#B) { #{ }",
    "if (#B) { #{ } else { #{ }",
    "if (#B) { #{ } else if (#B) { #{ }",
    "if (#B) return #?;",
    "if (#B) throw new Error(#S);",
    "if (#&O !== undefined) { #!N += #N; #{ }",
    "switch (#K) { case \"viewer\": { #{ } case \"editor\": { #{ break; } default: { #{ } }",
    "switch (#N) { case 0: case 1: { #{ break; } default: { #{ } case 2: { #{ } }",
    "switch (#U.kind) { case \"add\": { #{ break; } case \"label\": return #?; }",
    "for (const #@N of #A#;) { #L }",
    "for (const #@R of #Q#;) { #L }",
    "for (const #@S of #S#;) { #L }",
    "for (const [#@S, #@N] of #M#;) { #L }",
    "for (const [#@N, #@N] of #A#;.entries()) { #L }",
    "for (let #@N = 0; #^ < 3; #^++) { #L }",
    "for (let i = 0; i < #&A.length; i++) { const #@N = #^^[i]; if (i > 9) break; #L }",
    "{ let left = 3; while (left-- > 0 && #B) { #L } }",
    "{ let left = 2; do { #L } while (left-- > 0); }",
    "#A.forEach((#@N) => { #!N += #N; });",
    "#A.forEach((#@N) => { if (#B) #!A.push(#N); });",
    "try { #{ } catch { #{ }",
    "try { #{ } catch (e) { if (!(e instanceof RangeError)) throw e; #{ }",
    "try { #{ } finally { #{ }",
    "{ const bump = (#@N: number) => (#!N += #N)#); bump(#N); bump(#N); }",
    "{ const box = { items: #!A, n: 0 }; box.items.push(#N); #{ #!N = box.items.length; }",
    "{ const down = (n: number): number => (n > 0 && n < 5 ? down(n - 1) + #&N : 0); #!N = down(#N); }",
];

const LOOP_EXITS: &[&str] = &["if (#B) break;", "if (#B) continue;"];

struct Variable {
    name: String,
    ty: char,
    is_mutable: bool,
}

struct Writer {
    rng: Rng,
    scope: Vec<Variable>,
    names: usize,
    /// The types that this program keeps to, so that small mixes get explored deeply.
    types: Vec<char>,
    result: char,
    in_loop: bool,
}

/// The source of an exported function.
pub fn function(name: &str, seed: u64) -> String {
    let mut rng = Rng::with_seed(seed);
    let others = TYPES[2..].iter().map(|(letter, ..)| *letter);
    let share = [0.0, 0.15, 0.4, 1.0][rng.usize(..4)];
    let types: Vec<_> = ['N', 'B'].into_iter().chain(others.filter(|_| rng.f64() < share)).collect();
    let result = types[rng.usize(..types.len())];
    let mut writer = Writer { rng, scope: Vec::new(), names: 0, types, result, in_loop: false };
    let mut parameters = Vec::new();
    for at in 0..writer.rng.usize(1..=4) {
        let ty = if at == 0 { 'N' } else { writer.types[writer.rng.usize(..writer.types.len())] };
        let variable = writer.variable(ty, false);
        parameters.push(format!("{}: {}", variable.name, describe(ty).1));
        writer.scope.push(variable);
    }
    let count = writer.rng.usize(..9);
    let body: String = (0..count).map(|_| format!("  {}\n", writer.statement(2))).collect();
    let changed: String =
        writer.scope.iter().filter(|variable| variable.is_mutable).map(|each| format!("{0}, ", each.name)).collect();
    let value = writer.expression(result, 3);
    // Every variable is part of the result, so that a wrong change shows.
    let result = if changed.is_empty() { value } else { format!("{{ {changed}value: {value} }}") };
    format!("export function {name}({}) {{\n{body}  return {result};\n}}\n", parameters.join(", "))
}

fn describe(ty: char) -> &'static (char, &'static str, &'static [&'static str]) {
    TYPES.iter().find(|(letter, ..)| *letter == ty).expect("it is one of the types")
}

impl Writer {
    fn variable(&mut self, ty: char, is_mutable: bool) -> Variable {
        self.names += 1;
        Variable { name: format!("{}{}", ty.to_ascii_lowercase(), self.names), ty, is_mutable }
    }

    fn pick(&mut self, ty: char, must_be_mutable: bool) -> Option<String> {
        let fitting: Vec<_> =
            self.scope.iter().filter(|each| each.ty == ty && each.is_mutable >= must_be_mutable).collect();
        self.rng.choice(fitting).map(|variable| variable.name.clone())
    }

    fn expression(&mut self, ty: char, depth: usize) -> String {
        let templates =
            EXPRESSIONS.iter().find(|(letter, _)| *letter == ty).map_or(&[][..], |(_, templates)| templates);
        let compound = (depth > 0 && self.rng.f64() < 0.75).then(|| self.any_of(templates, depth - 1)).flatten();
        let variable = compound.or_else(|| self.pick(ty, false).filter(|_| self.rng.f64() < 0.75));
        variable.unwrap_or_else(|| self.rng.choice(describe(ty).2).expect("it has values").to_string())
    }

    fn statement(&mut self, depth: usize) -> String {
        let templates: Vec<_> = STATEMENTS.iter().copied().filter(|each| depth > 0 || !each.contains('{')).collect();
        let exits = self.in_loop && self.rng.f64() < 0.25;
        self.any_of(if exits { LOOP_EXITS } else { &templates }, depth).unwrap_or_default()
    }

    fn block(&mut self, depth: usize, is_loop: bool) -> String {
        let outer = (self.scope.len(), self.in_loop);
        self.in_loop |= is_loop;
        let block: Vec<_> = (0..self.rng.usize(1..=3)).map(|_| self.statement(depth.saturating_sub(1))).collect();
        self.scope.truncate(outer.0);
        self.in_loop = outer.1;
        block.join(" ")
    }

    fn any_of(&mut self, templates: &[&str], depth: usize) -> Option<String> {
        (0..60).find_map(|_| {
            let (template, outer) = (*self.rng.choice(templates)?, self.scope.len());
            let mut declared = Vec::new();
            let text = self.is_usable(template).then(|| self.fill(template, depth, &mut declared)).flatten();
            self.scope.truncate(outer);
            text.inspect(|_| self.scope.append(&mut declared))
        })
    }

    fn is_usable(&self, template: &str) -> bool {
        let mentioned =
            template.split('#').skip(1).filter_map(|hole| hole.trim_start_matches(['&', '!', '@', '=']).chars().next());
        mentioned
            .filter(|letter| letter.is_ascii_uppercase() && *letter != 'L')
            .all(|letter| self.types.contains(&letter))
    }

    fn fill(&mut self, template: &str, depth: usize, declared: &mut Vec<Variable>) -> Option<String> {
        let (outer, mut pieces) = (self.scope.len(), template.split('#'));
        let (mut text, mut names) = (pieces.next()?.to_owned(), Vec::new());
        // A loop's variables are named before what it walks, but are not in scope there.
        let mut waiting = template.contains("#;").then(Vec::new);
        for piece in pieces {
            let mut rest = piece.chars();
            let hole = rest.next()?;
            text += &match hole {
                '&' | '!' | '@' | '=' => {
                    let ty = rest.next()?;
                    let variable = self.variable(ty, hole == '=');
                    names.push(if "@=".contains(hole) { variable.name.clone() } else { self.pick(ty, hole == '!')? });
                    match hole {
                        '@' => waiting.as_mut().unwrap_or(&mut self.scope).push(variable),
                        '=' => declared.push(variable),
                        _ => {}
                    }
                    names.last()?.clone()
                }
                '^' if piece.starts_with("^^") => rest.next().and(names.first())?.clone(),
                '^' => names.last()?.clone(),
                ';' | ')' => {
                    self.scope.extend(waiting.take().into_iter().flatten());
                    self.scope.truncate(if hole == ')' { outer } else { usize::MAX });
                    String::new()
                }
                '{' | 'L' => self.block(depth, hole == 'L'),
                '?' => self.expression(self.result, 1),
                ty => self.expression(ty, depth.min(2)),
            };
            text += rest.as_str();
        }
        Some(text)
    }
}
