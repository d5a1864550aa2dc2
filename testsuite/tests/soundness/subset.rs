//! The table in `docs/subset.md` is true: each example is lowered or refused as it says, computes what V8 does, and is
//! taken by the engines that it names.

use eutaxy_smt::Encoding;
use eutaxy_testsuite::root;

use crate::compare::lower_and_compare;
use crate::provers::{through_lean, through_smt};

struct Example {
    code: String,
    smt: bool,
    lean: bool,
}

/// The page's first code block holds declarations, and last the parameters that the examples draw on.
fn read(page: &str) -> (&str, Vec<&str>, Vec<Example>) {
    let block = page.split("```").nth(1).unwrap().trim_start_matches("ts");
    let (declarations, parameters) = block.split_once("function example(").unwrap();
    let parameters = parameters.lines().map(|line| line.trim().trim_end_matches(',')).filter(|line| line.contains(':'));
    let rows =
        page.lines().filter(|line| line.starts_with("| ") && line.contains('`')).map(|line| line.replace("\\|", "\0"));
    let examples = rows.flat_map(|row| {
        let cells: Vec<_> = row.split('|').map(str::trim).collect();
        let code = cells[2].split('`').skip(1).step_by(2).map(|code| code.replace('\0', "|"));
        code.map(|code| Example { code, smt: cells[3] == "yes", lean: cells[4] == "yes" }).collect::<Vec<_>>()
    });
    (declarations, parameters.collect(), examples.collect())
}

#[test]
fn the_subset_is_as_its_page_says() {
    let page = std::fs::read_to_string(root().join("docs/subset.md")).unwrap();
    let (declarations, parameters, examples) = read(&page);
    assert!(examples.len() > 80);
    let names: Vec<_> = (0..examples.len()).map(|at| format!("example{at}")).collect();
    let function = |(name, Example { code, .. }): (&String, &Example)| {
        let words: Vec<_> = code.split(|character: char| !character.is_alphanumeric()).collect();
        let used = parameters.iter().copied().filter(|parameter| words.contains(&parameter.split(':').next().unwrap()));
        let body = if code.ends_with([';', '}']) { code.clone() } else { format!("return {code};") };
        format!("export function {name}({}) {{ {body}\n}}\n", used.collect::<Vec<_>>().join(", "))
    };
    let (taken, refused): (Vec<_>, Vec<_>) =
        names.iter().zip(&examples).partition(|(_, example)| example.smt || example.lean);
    let lower = |some: &[(&String, &Example)]| {
        let module = format!("{declarations}{}", some.iter().copied().map(function).collect::<String>());
        lower_and_compare(&module, &some.iter().map(|(name, _)| (*name).clone()).collect::<Vec<_>>(), 40, 0)
    };
    for (lowered, (_, example)) in lower(&refused).iter().zip(&refused) {
        assert!(lowered.is_err(), "`{}` is in the subset now", example.code);
    }

    let lowered = lower(&taken).into_iter().zip(&taken).map(|(lowered, (_, example))| {
        let mut lowered = lowered.unwrap_or_else(|why| panic!("`{}`: {}", example.code, why.message));
        lowered.runs.retain(|(arguments, _)| crate::inputs::are_tame(arguments));
        lowered.runs.sort_by_key(|(_, outcome)| !matches!(outcome, eutaxy_ir::Outcome::Returned(_)));
        lowered.runs.truncate(6);
        (example.code.as_str(), lowered)
    });
    let lowered: Vec<_> = lowered.collect();
    let by_lean = through_lean(&lowered);
    let engines =
        through_smt(&lowered, Encoding::Arithmetic).into_iter().zip(by_lean).map(|(smt, lean)| (smt > 0, lean > 0));
    let wrong = taken.iter().zip(engines).filter(|((_, example), found)| (example.smt, example.lean) != *found);
    let wrong: Vec<_> =
        wrong.map(|((_, example), found)| format!("`{}`: smt and lean are {found:?}", example.code)).collect();
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
