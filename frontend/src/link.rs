//! Lowered functions to one program.

use eutaxy_ir::{Diagnostic, FuncId, Function, Program};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::database::Db;
use crate::units::{Instance, Unit, unit};

pub struct Linker<'db> {
    db: &'db dyn Db,
    /// Each with whether it has first claim to its name.
    functions: Vec<(Function, bool)>,
    linked: FxHashMap<Instance, FuncId>,
}

impl<'db> Linker<'db> {
    pub fn new(db: &'db dyn Db) -> Self {
        Self { db, functions: Vec::new(), linked: FxHashMap::default() }
    }

    /// Adds the function and all that it calls. After an error the program is as it was.
    pub fn add(&mut self, root: &Unit) -> Result<FuncId, Diagnostic> {
        let before = self.functions.len();
        self.add_unit(root, None).inspect_err(|_| {
            self.functions.truncate(before);
            self.linked.retain(|_, id| (id.0 as usize) < before);
        })
    }

    pub fn add_instance(&mut self, instance: &Instance) -> Result<FuncId, Diagnostic> {
        match self.linked.get(instance) {
            Some(id) => Ok(*id),
            None => self.add_unit(unit(self.db, instance).as_ref().map_err(Clone::clone)?, Some(instance)),
        }
    }

    fn add_unit(&mut self, unit: &Unit, instance: Option<&Instance>) -> Result<FuncId, Diagnostic> {
        let id = FuncId(self.functions.len() as u32);
        self.functions.push((unit.function.clone(), unit.is_as_declared || instance.is_none()));
        self.linked.extend(instance.map(|instance| (instance.clone(), id)));
        let callees = unit.callees.iter().map(|callee| eutaxy_ir::with_stack(|| self.add_instance(callee)));
        let callees = callees.collect::<Result<Vec<_>, _>>()?;
        self.functions[id.0 as usize].0.renumber_callees(|callee| callees[callee.0 as usize]);
        Ok(id)
    }

    /// A second function of one name becomes `name_2`.
    pub fn finish(mut self) -> Program {
        let mut by_claim: Vec<_> = self.functions.iter_mut().collect();
        by_claim.sort_by_key(|(_, has_first_claim)| !has_first_claim);
        let mut taken = FxHashSet::default();
        let (_, namesakes): (Vec<_>, Vec<_>) =
            by_claim.into_iter().partition(|(function, _)| taken.insert(function.name.clone()));
        for (function, _) in namesakes {
            let mut numbered = (2..).map(|number| format!("{}_{number}", function.name));
            function.name = numbered.find(|name| taken.insert(name.clone())).unwrap_or_default();
        }
        Program { functions: self.functions.into_iter().map(|(function, _)| function).collect(), ..Program::default() }
    }
}
