//! The provers' interfaces, until the provers are in.
#![allow(dead_code)]

pub mod smt {
    use std::sync::Arc;
    use std::sync::atomic::AtomicBool;
    use std::time::Duration;

    use eutaxy_ir::{Claim, FuncId, Program, Span, Value};
    pub trait Solver {
        fn run(&mut self, smtlib: &str, limit: Duration) -> Result<String, SolverError>;
    }
    pub enum SolverError {
        TimedOut,
        OutOfMemory,
        Cancelled,
        Failed(String),
    }
    #[derive(Default)]
    pub struct Options {
        pub direct_float64: bool,
        pub cancel: Arc<AtomicBool>,
        pub keep_text: bool,
        pub samples: Vec<Vec<Value>>,
        pub counterexample: Option<Vec<Value>>,
        pub rejected: Vec<Vec<Value>>,
    }
    pub struct Report {
        pub verdict: Verdict,
        pub cacheable: bool,
        pub text: String,
    }
    #[derive(serde::Serialize, serde::Deserialize)]
    pub enum Verdict {
        Proven { assumptions: Vec<String>, method: String },
        Counterexample { input: Vec<Value> },
        Vacuous,
        Unknown { cause: Cause, reason: String, span: Option<Span> },
    }
    #[derive(PartialEq, serde::Serialize, serde::Deserialize)]
    pub enum Cause {
        GaveUp,
        Unsupported,
    }
    pub fn decide(_: &Program, _: &Claim, _: &mut dyn Solver, _: &Options) -> Report {
        Report {
            verdict: Verdict::Unknown { cause: Cause::GaveUp, reason: "not built".into(), span: None },
            cacheable: false,
            text: String::new(),
        }
    }
    pub fn inputs(_: &Program, _: FuncId, _: usize, _: u64, _: &mut dyn Solver, _: &Options) -> Vec<Vec<Value>> {
        Vec::new()
    }
}

pub mod lean {
    use std::path::PathBuf;

    use anyhow::Result;
    use eutaxy_ir::{Diagnostic, Program, Span, Value};
    pub struct Lean;
    impl Lean {
        pub fn locate() -> Result<Option<Lean>> {
            Ok(None)
        }
        pub fn version(&self) -> &str {
            ""
        }
        pub fn fingerprint(&self) -> String {
            String::new()
        }
        pub fn cancel(&self) {}
        pub fn prove(&self, _: &Program, _: &[Task]) -> Result<Vec<Answer>> {
            Ok(Vec::new())
        }
        pub fn apply_supplied(
            &self,
            _: &SpecFiles,
            _: &Program,
            _: &[Task],
            _: &mut [Answer],
        ) -> Result<Vec<Diagnostic>> {
            Ok(Vec::new())
        }
    }
    pub fn emit(_: &Program) -> String {
        String::new()
    }
    pub fn write_goals(_: &SpecFiles, _: &Program, _: &[usize]) -> Result<Vec<OpenGoal>> {
        Ok(Vec::new())
    }
    pub struct OpenGoal {
        pub property: String,
        pub file: PathBuf,
        pub statement: String,
    }
    pub struct SpecFiles {
        pub module: PathBuf,
        pub spec: PathBuf,
    }
    #[derive(Clone)]
    pub struct Task {
        pub claim: usize,
        pub witnesses: Vec<Vec<Value>>,
        pub probes: Vec<Vec<Value>>,
        pub refuted: bool,
    }
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    pub enum Answer {
        Proven { model: Model, supplied: bool, assumptions: Vec<String> },
        Unknown { cause: Cause, reason: String, span: Option<Span>, cacheable: bool },
    }
    impl Answer {
        pub fn is_open(&self) -> bool {
            false
        }
    }
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    pub enum Model {
        Exact,
        Integer,
    }
    #[derive(Clone, serde::Serialize, serde::Deserialize)]
    pub enum Cause {
        GaveUp,
        Unsupported,
    }
}
