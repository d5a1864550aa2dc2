//! The MCP server. A tool's doc comment is its description, and an agent should need nothing else.

mod arguments;
mod call;

use anyhow::Result;
use eutaxy_report::Report;
use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::{Implementation, ServerCapabilities, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::{Json, RoleServer, ServerHandler, ServiceExt, tool, tool_handler, tool_router};
use serde_json::Value;

use self::arguments::{CheckArguments, DraftArguments, ProveArguments, ReportArguments};
use self::call::Answer;
use crate::commands::prover;
use crate::exit::Exit;

const INSTRUCTIONS: &str = "\
Eutaxy checks TypeScript for Cloudflare Workers and AWS Lambda. For pure logic, write properties of `x.ts` in \
`x.props.ts` and call `report`; where Lean needs help, call `goals`, write the proofs, and call `prove`. For a whole \
Worker under crashes, retries and races, call `draft`, finish the scenario that it gives, and call `check`. \
Paths are absolute, or relative to the folder that the server was started in.";

type Context = RequestContext<RoleServer>;

pub fn serve() -> Result<()> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build()?;
    runtime.block_on(async {
        // Input that closes before the handshake is as ordinary an end as any other.
        if let Ok(service) = Server.serve(rmcp::transport::stdio()).await {
            let _ = service.waiting().await;
        }
    });
    runtime.shutdown_background();
    Ok(())
}

#[derive(Clone)]
struct Server;

#[tool_router]
impl Server {
    /// Tests every property under a folder on the real code, and proves it with the named engines.
    ///
    /// The properties of `x.ts` are the named exports of `x.props.ts` beside it:
    /// `import { forall, isIntegerIn } from "eutaxy/spec"; export const feeIsAtMostTheAmount = forall(fee, { when:
    /// (cents) => isIntegerIn(cents, 0, 1e9), ensures: (cents) => fee(cents) <= cents });`
    ///
    /// Each of `report.specs` has a `kind`. PROVEN: true of every input. TESTED: true of those tried. REFUTED: false;
    /// `counterexample` was run on the real code, so fix the code or the property. A `number` can be NaN, infinite
    /// or a fraction unless `when` rules that out. CONFLICT: proved over integers, yet false of some double.
    /// UNKNOWN: see `reason`. `engines[].reason` says why a prover stopped, and `report.diagnostics` points at code
    /// that provers do not take, with what to write instead.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn report(
        &self,
        Parameters(arguments): Parameters<ReportArguments>,
        context: Context,
    ) -> Result<Json<Answer<Report>>, String> {
        call::run(context, move |call| arguments.decide(false, call)).await
    }

    /// Writes what Lean cannot prove by itself to `x.props.goals.lean`, and lists it in `report.goals`.
    ///
    /// To supply proofs: read that file, which also says where the generated definitions are, and copy it to
    /// `x.props.lean`. Keep its first two lines, which hold the hashes of `x.ts` and `x.props.ts`. Put lemmas above
    /// the first `-- proof: <property>` line, and under each such line a proof of its statement. Use Lean 4 without
    /// Mathlib, and no `sorry`, `axiom` or `native_decide`. Then call `prove`. After any change to `x.ts` or
    /// `x.props.ts`, call this again and copy the new hashes. It never touches `x.props.lean`.
    #[tool(annotations(destructive_hint = false, idempotent_hint = true, open_world_hint = false))]
    async fn goals(
        &self,
        Parameters(arguments): Parameters<ReportArguments>,
        context: Context,
    ) -> Result<Json<Answer<Report>>, String> {
        call::run(context, move |call| arguments.decide(true, call)).await
    }

    /// Tests and proves one spec file, with the proofs in the `x.props.lean` beside it (see `goals`).
    ///
    /// A proof that counts makes its property PROVEN, with `supplied: true` on the `lean` engine. One that does not
    /// leaves the property TESTED: `engines[].reason` says why, and Lean's errors, with the goals that remain, are in
    /// `report.diagnostics` at their lines of `x.props.lean`.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn prove(
        &self,
        Parameters(arguments): Parameters<ProveArguments>,
        context: Context,
    ) -> Result<Json<Answer<Report>>, String> {
        call::run(context, move |call| ReportArguments::from(arguments).decide(false, call)).await
    }

    /// Runs a Worker, unmodified, under crashes, retries and races, and looks for a schedule that breaks an invariant
    /// of a `*.sim.ts` scenario (`draft` writes a first one).
    ///
    /// `report.verdict.kind` is one of three. VIOLATED: a real bug; `violation` says what broke, `schedule.faults`
    /// lists the few faults that it took, and `trace.entries` every effect in order, with the Worker's source lines.
    /// Fix the Worker, not the invariant, and check again. BOUNDED: nothing was found within the bounds, which is no
    /// proof. UNSUPPORTED: `reason` names what could not be simulated or was never exercised, and what to change in
    /// the scenario. On a violation it writes a Vitest regression test, whose path is `report.regressionTest`.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    async fn check(
        &self,
        Parameters(arguments): Parameters<CheckArguments>,
        context: Context,
    ) -> Result<Json<Answer<Report>>, String> {
        call::run(context, move |call| arguments.check(call)).await
    }

    /// Drafts a scenario from a wrangler config and the Worker's source, which it reads and never runs.
    ///
    /// `report.source` is the text of a `*.sim.ts` file, and `report.notes` what it could not work out. With `out`
    /// it writes that file; without, the paths in the text are relative to the server's folder. Then make the
    /// sample events realistic, fill in at least one invariant (its comments suggest some), and call `check`.
    #[tool(annotations(destructive_hint = false, open_world_hint = false))]
    async fn draft(
        &self,
        Parameters(arguments): Parameters<DraftArguments>,
        context: Context,
    ) -> Result<Json<Answer<Value>>, String> {
        call::run(context, move |_| arguments.draft()).await
    }

    /// Says which engines are installed (`smt` is Z3, `lean` is Lean 4), and the command that installs a missing one.
    #[tool(annotations(read_only_hint = true, open_world_hint = false))]
    async fn prover_status(&self, context: Context) -> Result<Json<Answer<Value>>, String> {
        call::run(context, |_| Ok((Exit::Success, prover::status()?))).await
    }
}

#[tool_handler]
impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("eutaxy", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }
}
