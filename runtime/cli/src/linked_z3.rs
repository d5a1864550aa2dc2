//! The Z3 that is linked into this binary. It runs only in a child process, so that it can be killed.

use std::ffi::{CStr, CString};
use std::io::{self, BufRead, Write};

use anyhow::Result;
use eutaxy_host::z3::{END_OF_REPLY, END_OF_REQUEST, MEMORY_LIMIT_MB};

use crate::exit::Exit;

/// Makes `--prover smt` use this binary.
pub fn register() {
    let version = z3::full_version().trim_start_matches("Z3 ").split('.').take(3).collect::<Vec<_>>().join(".");
    eutaxy_host::provers::use_linked_z3(version);
}

/// Answers requests on standard input as `z3 -in` does, until it closes.
pub fn serve() -> Result<Exit> {
    z3::set_global_param("memory_max_size", &MEMORY_LIMIT_MB.to_string());
    let mut carried = Some(String::new());
    // Through the library, `(reset)` keeps the context's terms and resource count, and so one query's cost
    // and model would depend on those before it. A new context forgets them, as the executable does.
    while let Some(commands) = carried {
        carried = z3::with_z3_config(&z3::Config::new(), || serve_until_reset(commands))?;
    }
    Ok(Exit::Success)
}

/// Gives what follows the `(reset)` on its line, or `None` at the end of input.
fn serve_until_reset(first_line: String) -> Result<Option<String>> {
    let mut commands = first_line + "\n";
    for line in io::stdin().lock().lines() {
        let line = line?;
        if let Some(rest) = line.strip_prefix("(reset)") {
            evaluate(commands)?;
            return Ok(Some(rest.to_owned()));
        } else if line == END_OF_REQUEST {
            evaluate(std::mem::take(&mut commands))?;
            writeln!(io::stdout(), "{END_OF_REPLY}")?;
        } else {
            commands.extend([&line, "\n"]);
        }
    }
    Ok(None)
}

/// `Solver::from_string` would hide a parse error and then answer `sat`; this call prints it.
fn evaluate(commands: String) -> Result<()> {
    if commands.trim().is_empty() {
        return Ok(());
    }
    let (context, commands) = (z3::Context::thread_local(), CString::new(commands)?);
    // SAFETY: the context is alive, and the reply is a C string that lasts until the next call on it.
    let reply = unsafe { CStr::from_ptr(z3_sys::Z3_eval_smtlib2_string(context.get_z3_context(), commands.as_ptr())) };
    Ok(reply.to_string_lossy().lines().try_for_each(|line| writeln!(io::stdout(), "{line}"))?)
}
