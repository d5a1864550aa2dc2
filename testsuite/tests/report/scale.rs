//! Large projects, and code that grows badly.

use eutaxy_ladder::{Ladder, Target, real_path};
use eutaxy_testsuite::generated;

use crate::{assert_mentions, report, verdict};

#[test]
fn an_edit_in_a_project_of_200_modules_reruns_no_query_of_the_others() {
    let queries_after_edit = |modules| {
        let project = generated::many_modules(modules);
        let (targets, mut ladder) = (Target::under(&project).unwrap(), Ladder::default());
        ladder.frontend.take_executed_queries();
        ladder.analyse(&project, &targets);
        let cold = ladder.frontend.take_executed_queries();

        ladder.analyse(&project, &targets);
        assert_eq!(ladder.frontend.take_executed_queries(), Vec::<String>::new());

        let edited = project.read("m0.ts").replace("percent(n, 3) * 1", "percent(n, 4) * 1");
        ladder.buffers.insert(real_path(&project.join("m0.ts")), edited.into());
        ladder.analyse(&project, &targets);
        let rerun = ladder.frontend.take_executed_queries();
        assert!(!rerun.is_empty() && rerun.len() < cold.len(), "{rerun:?}");
        // Without their ids, which depend on what else there is.
        rerun.iter().map(|query| query.split('(').next().unwrap().to_owned()).collect::<Vec<_>>()
    };
    assert_eq!(queries_after_edit(200), queries_after_edit(1));
}

#[test]
fn long_code_is_tested_in_full() {
    for project in [generated::long_module(5_000), generated::sequential_ifs(40)] {
        let report = report(&project, &[], 0);
        assert_eq!(verdict(&report, "p0", "TESTED")["inputs"], 300);
        assert!(report["diagnostics"].is_null(), "{report:#}");
    }
}

#[test]
fn code_that_is_slow_on_every_input_gets_few() {
    let report = report(&generated::call_tree(21), &[], 0);
    assert_mentions(&verdict(&report, "p0", "TESTED")["notes"], "runs long on every input");
}
