import Lean.Replay

/-! Checks a compiled file of proofs without running any of its code.

`lean --run Replay.lean <Proofs.olean> (<theorem> <goal>)...` loads the statements, sends each of the user's declarations
through the kernel on top of them, and prints a line for each pair. Anything else that it prints refuses them all. -/

open Lean

partial def collectAxioms (env : Kernel.Environment) (name : Name) : StateM (NameSet × Array Name) Unit := do
  if (← get).1.contains name then return
  modify fun (seen, found) => (seen.insert name, found)
  match env.find? name with
  | some (.axiomInfo _) | none => modify fun (seen, found) => (seen, found.push name)
  | some info => for used in info.getUsedConstantsAsSet do collectAxioms env used

def main (arguments : List String) : IO Unit := do
  let file :: names := arguments | return
  initSearchPath ((← IO.appDir) / "..")
  let (proofs, _) ← readModuleData file
  let statements ← importModules (#[{ module := `Statements }] ++ proofs.imports) {}
  let mut declared := {}
  for info in proofs.constants do
    match statements.toKernelEnv.find? info.name with
    -- Lean derives equations for a definition in each file that needs them. The trusted one serves.
    | some (.thmInfo known) => if known.type != info.type then return ← IO.println s!"redefines {info.name}"
    | some _ => return ← IO.println s!"redefines {info.name}"
    | none => declared := declared.insert info.name info
    if info matches .axiomInfo _ then IO.println s!"declares {info.name}"
  let env := (← statements.replay declared).toKernelEnv
  let rec report : List String → IO Unit
    | proof :: goal :: rest => do
      match env.find? proof.toName with
      | none => IO.println "result missing"
      | some info =>
        if info.type != .const goal.toName [] || (statements.toKernelEnv.find? goal.toName).isNone then IO.println "result changed"
        else
          let (_, _, axioms) := (collectAxioms env proof.toName).run ({}, #[])
          IO.println ("\t".intercalate ("result axioms" :: axioms.toList.map toString))
      report rest
    | _ => pure ()
  report names
