//! Runs a module's properties on its real code, unless the cache has the results.

use std::time::Duration;

use anyhow::Result;
use eutaxy_frontend::{Property, PropertyKind};
use eutaxy_host::provers::Engine;
use eutaxy_host::{files, js};
use eutaxy_ir::Type;
use serde::{Deserialize, Serialize};

use super::{Run, Work, Worker};
use crate::Options;
use crate::cache::{self, Key};
use crate::generate::{Constants, Input};
use crate::node::{Bundle, RealCode};
use crate::testing::{Sampling, Tested, Trial};

const MODULE_LIMIT: Duration = Duration::from_secs(60);
const LIMIT_VARIABLE: &str = "EUTAXY_MODULE_LIMIT_MS";

/// What the cache keeps of a module.
#[derive(Serialize, Deserialize)]
struct Results {
    by_property: Vec<Tested>,
    unlisted: Vec<String>,
}

impl Run<'_> {
    pub(super) fn test(&self, worker: &mut Worker, work: &Work) -> Result<()> {
        let spec = &work.module.spec;
        let text = |file: &String| self.analysis.workspace.text(file).map(|text| files::sha256_hex(&*text));
        let sources: Vec<_> = spec.files.iter().map(|file| (file, text(file))).collect();
        // A type from a package changes the inputs, and appears in no source.
        let parameters = spec.properties.iter().flat_map(|property| property.parameters.iter().flatten());
        let types: Vec<&Type> = parameters.map(|parameter| &parameter.ty).collect();
        let tools = (js::root()?, cache::identity(&self.node));
        let mut code_key = self.cache.key("code", (sources, types, tools));

        let is_proving = self.z3.is_some() || self.lean.is_some();
        let settings = (&self.options.seed, self.options.samples, is_proving, self.version(Engine::Smt));
        let key = |code: &Key| self.cache.key("tested", (code, settings.clone(), &work.module.target.observed));
        // An entry is under the sources' key only if they are all that runs, so a hit needs no bundle.
        let mut cached = self.cache.get(&key(&code_key));
        if cached.is_none()
            && let Ok(Bundle { foreign_digest: Some(digest), .. }) = self.bundle(work)?
        {
            code_key = self.cache.key("code", (code_key, digest));
            cached = self.cache.get(&key(&code_key));
        }
        let results: Results = match cached {
            Some(results) => results,
            None => {
                let results = self.test_afresh(worker, work, is_proving)?;
                self.keep(&key(&code_key), &results, results.by_property.iter());
                results
            }
        };
        work.code_key.get_or_init(|| code_key);
        work.unlisted.get_or_init(|| results.unlisted);
        self.record_tests(work, results.by_property);
        Ok(())
    }

    /// Runs a solver's counterexample in a process of its own, so that no earlier call can sway it.
    pub(super) fn confirm(&self, work: &Work, property: &Property, input: &Input) -> Result<Tested> {
        let key = self.cache.key("confirmed", (work.code_key.get(), &property.name, input));
        if let Some(tested) = self.cache.get(&key) {
            return Ok(tested);
        }
        let tested = Trial::new(&mut self.start(work)?, &work.module.spec.program, property).confirm(input);
        self.keep(&key, &tested, [&tested].into_iter());
        Ok(tested)
    }

    fn test_afresh(&self, worker: &mut Worker, work: &Work, is_proving: bool) -> Result<Results> {
        let (spec, mut code) = (&work.module.spec, self.start(work)?);
        let in_sources = std::cell::LazyCell::new(|| {
            let mut constants = Constants::default();
            let texts = spec.files.iter().filter_map(|file| self.analysis.workspace.text(file).ok());
            texts.take(8).for_each(|text| constants.add_from_source(&text));
            constants
        });
        let test = |property: &Property| {
            let is_idle = property.kind == Some(PropertyKind::Total) && !(is_proving && property.claim.is_ok());
            if is_idle || self.cancellation.is_cancelled() {
                return Tested::default();
            }
            let mut constants = if property.claim.is_ok() { Constants::default() } else { in_sources.clone() };
            let claimed = property.claim.iter().flat_map(|&claim| spec.program.claims[claim].functions());
            constants.add_from_program(&spec.program, claimed.chain(property.when).chain(property.sample));
            let seed = seed_of(&self.options.seed, &property.name);
            let solver = &mut || self.inputs_from_smt(worker, &spec.program, property, seed);
            let sampling = Sampling {
                seed,
                samples: self.options.samples,
                compares_all: is_proving,
                constants: &constants,
                solver,
            };
            let observed = work.module.target.observed.get(&property.function).map_or(&[][..], Vec::as_slice);
            Trial::new(&mut code, &spec.program, property).test(observed, sampling)
        };
        let by_property = spec.properties.iter().map(test).collect();
        let unlisted = code.properties().filter(|name| spec.properties.iter().all(|property| property.name != *name));
        Ok(Results { by_property, unlisted: unlisted.map(str::to_owned).collect() })
    }

    fn keep<'t>(&self, key: &Key, value: &impl Serialize, mut results: impl Iterator<Item = &'t Tested>) {
        if !self.cancellation.is_cancelled() && !results.any(|tested| tested.interrupted) {
            self.cache.put(key, value);
        }
    }

    fn start<'w>(&'w self, work: &'w Work) -> Result<RealCode<'w>> {
        let set = std::env::var(LIMIT_VARIABLE).ok().and_then(|ms| ms.parse().ok()).filter(|&ms| ms > 0);
        let more_samples = self.options.samples.div_ceil(Options::DEFAULT_SAMPLES).clamp(1, 10_000) as u32;
        let limit = set.map_or(MODULE_LIMIT * more_samples, Duration::from_millis);
        RealCode::start(&self.node, self.bundle(work)?.as_ref().map_err(Clone::clone), limit, self.cancellation)
    }

    fn bundle<'w>(&self, work: &'w Work) -> Result<&'w Result<Bundle, String>> {
        if let Some(bundle) = work.bundle.get() {
            return Ok(bundle);
        }
        let bundle = self.bundler.spec(&work.module.spec.files)?;
        Ok(work.bundle.get_or_init(|| bundle))
    }
}

/// By name, so that adding a property leaves the others' inputs as they were.
fn seed_of(seed: &str, property: &str) -> u64 {
    u64::from_str_radix(&files::sha256_hex(format!("{seed:?}{property}"))[..16], 16).expect("a digest is hexadecimal")
}
