//! What every command has in common.

use eutaxy_testsuite::eutaxy;

#[test]
fn usage_errors_exit_3() {
    let cases: [&[&str]; 5] = [
        &[],
        &["frobnicate"],
        &["prover", "install", "coq"],
        &["draft", "--samples", "3"],
        &["report", "--prover", "z4"],
    ];
    for arguments in cases {
        let outcome = eutaxy(arguments).run().expect(3);
        assert!(outcome.stdout.is_empty() && !outcome.stderr.is_empty(), "{arguments:?}: {outcome:?}");
    }
}

#[test]
fn an_error_under_json_is_one_object() {
    for (arguments, cause) in
        [(["prover", "install", "coq"], "unknown engine `coq`"), (["draft", "--", "gone.toml"], "gone.toml")]
    {
        let error = eutaxy([arguments[0], "--json"]).args(&arguments[1..]).run().expect(3).json();
        assert_eq!((&error["schemaVersion"], &error["generator"]), (&1.into(), &"eutaxy".into()));
        assert!(error["error"]["message"].as_str().unwrap().contains(cause), "{error}");
    }
}

#[test]
fn help_has_examples_and_no_colour_in_a_pipe() {
    for command in [&[][..], &["check"], &["replay"], &["report"], &["draft"], &["prover"], &["completions"]] {
        let help = eutaxy(command).args(["--help"]).run().expect(0).stdout;
        assert!(help.contains("Examples:") && !help.contains('\u{1b}'), "{help}");
    }
}

#[test]
fn completions_name_the_flags() {
    for shell in ["bash", "zsh", "fish"] {
        assert!(eutaxy(["completions", shell]).run().expect(0).stdout.contains("max-runs"), "{shell}");
    }
}

#[test]
fn a_closed_pipe_changes_no_exit_code() {
    for (arguments, code) in [(["completions", "bash"], 0), (["check", "--help"], 0), (["draft", "gone.toml"], 3)] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let status = eutaxy(arguments).command().stdout(writer.try_clone().unwrap()).stderr(writer).status().unwrap();
        assert_eq!(status.code(), Some(code), "{arguments:?}");
    }
}
