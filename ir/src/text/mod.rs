//! The IR as text, for `--emit ir`, cache keys and tests. `ir/tests/programs` shows every form.

mod print;
mod read;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all)]
    grammar,
    "/text/grammar.rs"
);

use crate::{Program, Type, Value, VerifyError, verify};

#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("{0}")]
    Syntax(String),
    #[error(transparent)]
    Invalid(#[from] VerifyError),
}

/// Reads and verifies a program.
pub fn parse(text: &str) -> Result<Program, ParseError> {
    let mut reader = read::Reader::default();
    grammar::ProgramParser::new().parse(&mut reader, text).map_err(syntax)?;
    let program = reader.finish().map_err(ParseError::Syntax)?;
    verify(&program)?;
    Ok(program)
}

pub fn parse_type(text: &str) -> Result<Type, ParseError> {
    grammar::TypeParser::new().parse(&mut read::Reader::default(), text).map_err(syntax)
}

/// Reads what a [`Value`] displays as.
pub fn parse_value(text: &str) -> Result<Value, ParseError> {
    grammar::ValueParser::new().parse(&mut read::Reader::default(), text).map_err(syntax)
}

fn syntax(error: impl ToString) -> ParseError {
    ParseError::Syntax(error.to_string())
}
