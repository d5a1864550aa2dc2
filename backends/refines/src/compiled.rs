//! The decision function, as IR.

use eutaxy_ir::{DEFAULT_FUEL, FuncId, Interpreter, Outcome, Program, Value};

use crate::Ending;

#[derive(Clone, Debug)]
pub struct CompiledCore {
    pub program: Program,
    pub function: FuncId,
}

impl CompiledCore {
    /// `None` where the IR says nothing: on arguments outside the declared types, or past its fuel.
    pub fn decide(&self, args: &[Value]) -> Option<Ending> {
        let function = &self.program[self.function];
        let given = args.iter().cloned().chain(std::iter::repeat(Value::Undefined));
        let args: Vec<Value> = given.take(function.parameters.len()).collect();
        if !function.parameter_types().zip(&args).all(|(ty, arg)| ty.admits(arg)) {
            return None;
        }
        match Interpreter::new(&self.program).run(self.function, &args, DEFAULT_FUEL) {
            Outcome::Returned(result) => Some(Ending::Returned(result)),
            Outcome::Threw(_) => Some(Ending::Threw),
            Outcome::Unmodelled(_) | Outcome::OutOfFuel | Outcome::Stuck(_) => None,
        }
    }
}
