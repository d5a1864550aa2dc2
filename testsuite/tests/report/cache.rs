//! After an edit, only what depends on it is redone.

use std::collections::BTreeSet;
use std::path::PathBuf;

use eutaxy_testsuite::{Invocation, Scratch, eutaxy};
use serde_json::Value;

use crate::{add_module, verdict};

/// Each module logs its own loading, so a test can tell which ones ran.
struct Cached {
    project: Scratch,
}

impl Cached {
    fn new() -> Self {
        let project = Scratch::new();
        project.write("rate.ts", "export const RATE = 2;");
        project.write("node_modules/fee/index.js", "exports.FEE = 1;");
        for (name, imports, extra) in
            [("a", "import { RATE } from './rate';", "RATE"), ("b", "import { FEE } from 'fee';", "FEE")]
        {
            let module = format!(
                "import {{ appendFileSync }} from 'node:fs'; {imports} appendFileSync('loads', '{name}');
                 export const raise = (n: number) => n + {extra};
                 export const twice = (n: number) => n * 2;"
            );
            let claim = |f: &str| {
                format!("forall(m.{f}, {{ when: (n) => isIntegerIn(n, 1, 99), ensures: (n) => m.{f}(n) > n }})")
            };
            let properties = format!(
                "export const {name}Raise = {}; export const {name}Twice = {};",
                claim("raise"),
                claim("twice")
            );
            add_module(&project, name, &module, &properties);
        }
        std::fs::create_dir(project.join(".cache")).unwrap();
        let provers = eutaxy_host::cache::root().unwrap().join("provers");
        std::os::unix::fs::symlink(provers, project.join(".cache/provers")).unwrap();
        Self { project }
    }

    fn command(&self, flags: &[&str]) -> Invocation {
        let command = eutaxy(["report", "--json", "--samples", "100", "--jobs", "1", "--prover", "smt"]).args(flags);
        command.dir(&self.project).env("EUTAXY_CACHE_DIR", self.project.join(".cache"))
    }

    /// The report, the modules that were loaded, and how many proofs were stored.
    fn run(&self, flags: &[&str]) -> (Value, String, usize) {
        self.project.write("loads", "");
        let before = self.entries("smt-");
        let report = self.command(flags).run().json();
        (report, self.project.read("loads"), self.entries("smt-").difference(&before).count())
    }

    fn entries(&self, prefix: &str) -> BTreeSet<PathBuf> {
        let entries = self.project.join(".cache/results").read_dir().into_iter().flatten().flatten();
        entries
            .filter(|entry| entry.file_name().to_string_lossy().starts_with(prefix))
            .map(|entry| entry.path())
            .collect()
    }
}

#[test]
fn an_edit_redoes_what_depends_on_it() {
    let cached = Cached::new();
    let (cold, loads, proofs) = cached.run(&[]);
    assert_eq!((loads.as_str(), proofs), ("ab", 3));
    assert_eq!(cached.run(&[]), (cold.clone(), String::new(), 0));

    cached.project.replace("a.ts", "export const twice", "// A comment.\nexport const twice");
    assert_eq!(cached.run(&[]), (cold, "a".to_owned(), 0));

    cached.project.replace("rate.ts", "2", "0");
    let (report, loads, proofs) = cached.run(&[]);
    assert_eq!((loads.as_str(), proofs), ("a", 1));
    verdict(&report, "aRaise", "REFUTED");

    cached.project.replace("node_modules/fee/index.js", "1", "0");
    let (report, loads, _) = cached.run(&[]);
    // A failure of code that has no translation is confirmed in a second process.
    assert_eq!(loads, "bb");
    verdict(&report, "bRaise", "REFUTED");

    assert_eq!(cached.run(&["--seed", "other"]).1, "abb");
    assert_eq!(cached.run(&["--no-cache"]), (report, "abb".to_owned(), 0));
}

#[test]
fn a_damaged_entry_is_a_miss() {
    let cached = Cached::new();
    let (cold, ..) = cached.run(&[]);
    let damages: [fn(String) -> String; 2] =
        [|text| text.replace(":100", ":777"), |text| text[..text.len() / 2].to_owned()];
    for damage in damages {
        for entry in cached.entries("") {
            std::fs::write(&entry, damage(std::fs::read_to_string(&entry).unwrap())).unwrap();
        }
        let (report, loads, _) = cached.run(&[]);
        assert_eq!((&report, loads.as_str()), (&cold, "ab"));
    }
}

#[test]
fn two_processes_share_a_folder_and_an_empty_cache() {
    let cached = Cached::new();
    let [first, second] = std::thread::scope(|scope| {
        [(); 2].map(|()| scope.spawn(|| cached.command(&[]).run().expect(0).json())).map(|run| run.join().unwrap())
    });
    assert_eq!(first, second);
    assert_eq!(cached.run(&[]), (first, String::new(), 0));
}
