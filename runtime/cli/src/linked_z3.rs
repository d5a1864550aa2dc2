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
    let context = z3::Context::thread_local();
    let mut request = String::new();
    for line in io::stdin().lock().lines() {
        let line = line?;
        if line != END_OF_REQUEST {
            request.extend([&line, "\n"]);
            continue;
        }
        // `Solver::from_string` would hide a parse error and then answer `sat`; this call prints it.
        let commands = CString::new(std::mem::take(&mut request))?;
        // SAFETY: the context is alive, and the reply is a C string that lasts until the next call on it.
        let reply =
            unsafe { CStr::from_ptr(z3_sys::Z3_eval_smtlib2_string(context.get_z3_context(), commands.as_ptr())) };
        let reply = reply.to_string_lossy();
        let separator = if reply.is_empty() || reply.ends_with('\n') { "" } else { "\n" };
        writeln!(io::stdout().lock(), "{reply}{separator}{END_OF_REPLY}")?;
    }
    Ok(Exit::Success)
}
