//! Projects of any size, whose properties all hold.

use crate::Scratch;

/// `m0.ts` and so on, with five properties each. They share `shared.ts`.
pub fn many_modules(count: usize) -> Scratch {
    let project = Scratch::new();
    project.write("shared.ts", "export const percent = (n: number, rate: number) => Math.floor((n * rate) / 100);\n");
    for at in 0..count {
        let module = format!(
            "import {{ percent }} from './shared';
             export const CAP = {};
             export const fee = (n: number) => Math.min(CAP, percent(n, {}));
             export const net = (n: number) => n - percent(n, 3) * {};\n",
            100 + at,
            1 + at % 50,
            1 + at % 30,
        );
        let claims =
            ["m.fee(n) <= m.CAP", "m.fee(n) >= 0", "m.fee(n) <= m.fee(n + 1)", "m.net(n) <= n", "m.net(n) >= 0"];
        add(&project, &format!("m{at}"), &module, &claims.map(|claim| (&claim[2..5], claim)));
    }
    project
}

/// A function every five lines, and a property of one that calls them all.
pub fn long_module(lines: usize) -> Scratch {
    let count = lines / 6;
    let step = |at| {
        format!("function step{at}(n: number) {{\n  const cut = n - {at};\n  if (cut < 0) return 0;\n  return 1;\n}}\n")
    };
    let calls: String = (0..count).map(|at| format!("  sum += step{at}(n);\n")).collect();
    let steps: String = (0..count).map(step).collect();
    one(&format!("{steps}export function f(n: number) {{\n  let sum = 0;\n{calls}  return sum;\n}}\n"))
}

pub fn sequential_ifs(count: usize) -> Scratch {
    let ifs: String = (0..count).map(|at| format!("  if (n % {} === 0) score += {at};\n", at + 2)).collect();
    one(&format!("export function f(n: number) {{\n  let score = 0;\n{ifs}  return score;\n}}\n"))
}

/// Each level calls the next twice.
pub fn call_tree(depth: usize) -> Scratch {
    let level = |at| format!("const f{} = (n: number): number => Math.max(f{at}(n), f{at}(n + 1));\n", at + 1);
    let levels: String = (0..depth).map(level).collect();
    one(&format!("const f0 = (n: number) => n;\n{levels}export const f = (n: number) => f{depth}(n);\n"))
}

fn one(module: &str) -> Scratch {
    let project = Scratch::new();
    add(&project, "m", module, &[("f", "m.f(n) >= 0")]);
    project
}

fn add(project: &Scratch, name: &str, module: &str, claims: &[(&str, &str)]) {
    let property = |(at, (function, claim))| {
        format!(
            "export const p{at} = forall(m.{function}, {{ when: (n) => isIntegerIn(n, 0, 1e6), ensures: (n) => {claim} }});\n"
        )
    };
    let properties: String = claims.iter().copied().enumerate().map(property).collect();
    let imports = format!("import {{ forall, isIntegerIn }} from 'eutaxy/spec';\nimport * as m from './{name}';\n");
    project.write(format!("{name}.ts"), module).write(format!("{name}.props.ts"), imports + &properties);
}
