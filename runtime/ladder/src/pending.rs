//! The provers' interfaces, until the provers are in.
#![allow(dead_code)]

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
