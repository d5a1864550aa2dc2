//! The benchmark: `cargo xtask bench [filter]`. Each family of rows is a file, listed in [`FAMILIES`].

mod row;
mod scale;
mod search;
mod simulation;
mod specs;

use std::process::ExitCode;
use std::time::Instant;

use row::Row;

type Family = fn() -> Vec<Row>;

const FAMILIES: &[(&str, Family)] = &[
    ("sim-queue", simulation::queue_and_d1),
    ("sim-object", simulation::durable_object),
    ("sim-agent", simulation::agent),
    ("sim-workflow", simulation::workflow),
    ("sim-lambda", simulation::lambda),
    ("sim-jobs", simulation::jobs),
    ("specs-testing", specs::testing),
    ("specs-smt", specs::smt),
    ("specs-lean", specs::lean),
    ("specs-rerun", specs::rerun),
    ("specs-editor", scale::editor),
    ("specs-growth", scale::growth),
    ("search-deep", search::deep_bugs),
    ("search-three-faults", search::three_faults),
    ("search-memory", search::memory),
];

fn main() -> ExitCode {
    let filters: Vec<String> = std::env::args().skip(1).collect();
    let wanted = |name: &str| filters.is_empty() || filters.iter().any(|filter| name.contains(filter.as_str()));
    let families: Vec<_> = FAMILIES.iter().filter(|(name, _)| wanted(name)).collect();
    if families.is_empty() {
        let names: Vec<_> = FAMILIES.iter().map(|(name, _)| *name).collect();
        eprintln!("no family matches; there are {}", names.join(", "));
        return ExitCode::FAILURE;
    }

    let mut rows = Vec::new();
    let mut exit = ExitCode::SUCCESS;
    for (name, measure) in families {
        let started = Instant::now();
        // One broken family must not cost the figures of the others.
        rows.extend(std::panic::catch_unwind(measure).unwrap_or_else(|_| {
            exit = ExitCode::FAILURE;
            vec![Row::figure(name, "failed")]
        }));
        eprintln!("{name} took {} s", started.elapsed().as_secs());
    }
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    println!("\n{}\n{cores} cores, {} {}", row::table(&rows), std::env::consts::OS, std::env::consts::ARCH);
    exit
}
