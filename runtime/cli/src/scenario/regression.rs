//! Finds a place for a violation's regression test, without ever losing a file that is there.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use eutaxy_host::files;
use eutaxy_report::{Finding, RegressionTest, Report};

use super::slug;

const ENDING: &str = ".regression.test.ts";
const MAX_TESTS_OF_ONE_NAME: usize = 1_000;

pub struct Regression {
    /// A file, or a folder to put it in. Default: the scenario's.
    pub out: Option<PathBuf>,
    pub out_is_folder: bool,
    pub expects_violation: bool,
}

impl Regression {
    /// The test's path, if the report has a violation.
    pub fn write(&self, scenario: &Path, report: &Report) -> Result<Option<String>> {
        let Some(verdict) = &report.verdict else { return Ok(None) };
        let Finding::Violated(found) = &verdict.finding else { return Ok(None) };
        let name = slug(&verdict.scenario) + ENDING;
        let wanted = match &self.out {
            Some(folder) if self.out_is_folder => folder.join(name),
            Some(file) => file.clone(),
            None => scenario.with_file_name(name),
        };
        let from_root = files::relative(&vitest_root(&wanted), scenario);
        let test = RegressionTest {
            found,
            scenario: from_root.trim_start_matches("./"),
            wrangler: report.wrangler.clone(),
            expects_violation: self.expects_violation,
        };

        for path in (1..=MAX_TESTS_OF_ONE_NAME).map(|number| numbered(&wanted, number)) {
            if path.symlink_metadata().is_err() {
                files::write_new(&path, test.source())?;
            } else {
                let existing = if path.is_file() { files::read_text(&path).unwrap_or_default() } else { String::new() };
                if test.may_replace(&existing) {
                    files::write_atomic(&path, test.source())?;
                } else if !test.is_in(&existing) {
                    continue;
                }
            }
            return Ok(Some(path.display().to_string()));
        }
        None.with_context(|| format!("{} and {MAX_TESTS_OF_ONE_NAME} names like it are taken", wanted.display()))
    }
}

/// `a.test.ts`, `a-2.test.ts`, and so on.
fn numbered(path: &Path, number: usize) -> PathBuf {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    match name.split_at(name.find('.').unwrap_or(name.len())) {
        _ if number == 1 => path.to_owned(),
        (stem, ending) => path.with_file_name(format!("{stem}-{number}{ending}")),
    }
}

/// The nearest folder above `test` with a Vitest or Vite config or a package.json, or else the working one.
fn vitest_root(test: &Path) -> PathBuf {
    let configs = ["vitest", "vite"].map(|tool| ["ts", "mts", "js", "mjs"].map(|kind| format!("{tool}.config.{kind}")));
    let is_root = |folder: &&Path| {
        configs.as_flattened().iter().any(|it| folder.join(it).exists()) || folder.join("package.json").exists()
    };
    files::absolute(test).ancestors().skip(1).find(is_root).unwrap_or(Path::new(".")).to_owned()
}
