//! TESTED: batches of generated inputs, each one made while Node runs the one before.

use eutaxy_report::{Rung, UnknownCause, grouped, plural};

use super::translation::Prediction;
use super::{Step, Trial};
use crate::generate::{Constants, Generator, Input, Origin, is_inhabited, size};
use crate::node::{Evaluated, Mode, Status};
use crate::shrink::shrink;

/// Small, since most false properties fail in it.
const FIRST_BATCH: usize = 128;
const MAX_BATCH: usize = 2_560;
/// If none of this many inputs, the edges among them, runs long, the rest go to Node unscreened.
const SCREENED_AT_LEAST: usize = 1_000;
/// A `total` claim is run only to check its translation.
const MAX_TOTAL_SAMPLES: usize = 2_000;
/// A `when` that has passed under one input in fifty after this many is narrow.
const PATIENCE: usize = 2_000;
const TOO_LONG_BEFORE_TAMING: usize = 10;
const MAX_TOO_LONG: usize = 200;
const SAMPLES_OF_LONG_CODE: usize = 1_000;
const SAMPLES_OF_SLOW_CODE: usize = 2;
const WITNESS_CANDIDATES: usize = 400;
const WITNESSES: usize = 40;

pub struct Sampling<'a> {
    pub seed: u64,
    pub samples: usize,
    /// Check the translation on every input, as a proof needs, rather than on the first batch.
    pub compares_all: bool,
    pub constants: &'a Constants,
    /// Gives inputs that satisfy a narrow `when`.
    pub solver: &'a mut dyn FnMut() -> Vec<Input>,
}

#[derive(Default)]
struct Batch {
    inputs: Vec<Input>,
    origins: Vec<Origin>,
    /// Empty if the batch is not compared.
    predictions: Vec<Option<Prediction>>,
}

struct Progress {
    generator: Generator,
    wanted: usize,
    compares_all: bool,
    drawn: usize,
    accepted: usize,
    too_long: usize,
    first_too_long: Option<Input>,
    /// The interpreter has got through an input that meets `when`.
    finished_any: bool,
    any_unsampled: bool,
}

impl Progress {
    /// What has turned inputs away.
    fn guards(&self) -> &'static str {
        if self.any_unsampled { "`sample` and `when`" } else { "`when`" }
    }

    fn is_too_slow(&self) -> bool {
        self.too_long >= if self.finished_any { MAX_TOO_LONG } else { 2 * TOO_LONG_BEFORE_TAMING }
    }
}

impl Trial<'_, '_> {
    pub(super) fn sample(&mut self, observed: &[Input], sampling: Sampling) -> Step {
        let Sampling { seed, samples, compares_all, constants, solver } = sampling;
        let parameters = match &self.property.parameters {
            Ok(parameters) if parameters.iter().all(|parameter| is_inhabited(&parameter.ty)) => parameters,
            parameters => {
                self.ready()?;
                let why = parameters.as_ref().err().map_or("a parameter's type has no values", |error| &error.message);
                return Err(self.stop(UnknownCause::Unsupported, format!("no input can be generated: {why}")));
            }
        };
        let wanted = if self.is_total() { samples.min(MAX_TOTAL_SAMPLES) } else { samples };
        let guards: Vec<_> = self.property.when.into_iter().chain(self.property.sample).collect();
        let mut generator = Generator::new(parameters, (self.program, &guards), constants, seed, wanted);
        for input in observed.iter().map(|input| self.padded(input)).filter(|input| self.admits(input)) {
            if generator.is_new(&input) {
                generator.adopt(input);
            }
        }
        let mut progress = Progress {
            generator,
            wanted,
            compares_all,
            drawn: 0,
            accepted: 0,
            too_long: 0,
            first_too_long: None,
            finished_any: false,
            any_unsampled: false,
        };

        let sampled = self.run_batches(&mut progress, Some(solver)).and_then(|()| self.try_too_long(&mut progress));
        self.tested.witnesses.sort_by_cached_key(|input| input.iter().map(size).sum::<usize>());
        let witnesses = std::mem::take(&mut self.tested.witnesses);
        let stride = witnesses.len().div_ceil(WITNESSES).max(1);
        self.tested.witnesses = witnesses.into_iter().step_by(stride).collect();
        sampled?;

        if progress.accepted == 0 && wanted > 0 {
            let reason =
                format!("none of {} satisfied {}", plural(progress.drawn, "generated input"), progress.guards());
            return Err(self.stop(UnknownCause::GaveUp, reason));
        }
        if progress.accepted < progress.wanted && !progress.is_too_slow() && !self.is_total() {
            let (accepted, drawn) = (grouped(progress.accepted), grouped(progress.drawn));
            self.tested
                .notes
                .push(format!("only {accepted} of {drawn} generated inputs satisfied {}", progress.guards()));
        }
        Ok(())
    }

    fn run_batches(&mut self, progress: &mut Progress, mut solver: Option<&mut dyn FnMut() -> Vec<Input>>) -> Step {
        let mut next = self.prepare(progress, 0);
        self.ready()?;
        while let Some(batch) = next {
            let mode = Mode {
                generated: true,
                results: !batch.predictions.is_empty() && (progress.compares_all || progress.accepted == 0),
            };
            self.code.send(&self.property.name, &batch.inputs, mode).map_err(|cause| self.interrupt(cause, &[]))?;
            next = self.prepare(progress, batch.inputs.len());
            let evaluated = self.code.receive().map_err(|cause| self.interrupt(cause, &batch.inputs))?;
            self.tally(progress, batch, &evaluated)?;

            let judged = progress.accepted + self.tested.counts.discarded;
            if judged >= PATIENCE.min(progress.wanted)
                && progress.accepted * 50 < judged
                && let Some(solver) = solver.take()
            {
                self.try_supplied(progress, solver())?;
            }
            next = next.filter(|_| progress.accepted < progress.wanted).or_else(|| self.prepare(progress, 0));
        }
        Ok(())
    }

    /// The next batch, unless those `in_flight` should be enough or it is time to give up.
    fn prepare(&mut self, progress: &mut Progress, in_flight: usize) -> Option<Batch> {
        let rate = (progress.accepted + 1) as f64 / (progress.drawn - in_flight + 1) as f64;
        let needed = ((progress.wanted - progress.accepted) as f64 / rate).ceil() as usize;
        let allowed =
            progress.wanted.saturating_mul(if progress.accepted == 0 { 2 } else { 10 }).saturating_add(PATIENCE * 2);
        if needed <= in_flight || progress.drawn >= allowed || progress.is_too_slow() {
            return None;
        }
        let count = ((needed - in_flight) * 33 / 32 + progress.wanted / 512)
            .min((progress.drawn * 3).clamp(FIRST_BATCH, MAX_BATCH));
        let screens = self.screens && (progress.drawn < SCREENED_AT_LEAST || progress.too_long > 0);
        let predicts = screens || progress.compares_all || progress.drawn == 0;
        let (inputs, origins) = progress.generator.batch(if screens { count.min(FIRST_BATCH * 2) } else { count });
        progress.drawn += inputs.len();
        let Some(translation) = self.translation.as_mut().filter(|_| predicts) else {
            return Some(Batch { inputs, origins, predictions: Vec::new() });
        };
        let mut batch = Batch::default();
        for (input, origin) in inputs.into_iter().zip(origins) {
            let prediction = translation.predict(&input);
            if prediction.is_too_long() {
                self.screens = true;
                progress.too_long += 1;
                progress.first_too_long.get_or_insert(input);
                if progress.is_too_slow() {
                    break;
                }
                continue;
            }
            progress.finished_any |= prediction.meets_when();
            batch.inputs.push(input);
            batch.origins.push(origin);
            batch.predictions.push(Some(prediction));
        }
        if progress.too_long >= TOO_LONG_BEFORE_TAMING {
            progress.generator.tame();
        }
        Some(batch)
    }

    fn tally(&mut self, progress: &mut Progress, batch: Batch, evaluated: &Evaluated) -> Step {
        let reviewed = self.review(&batch.inputs, &batch.predictions, evaluated, Rung::Tested);
        for ((input, origin), status) in batch.inputs.into_iter().zip(batch.origins).zip(evaluated.statuses()) {
            if progress.accepted == progress.wanted || status.is_failure() {
                break;
            }
            self.count(progress, &input, status == Status::Held, origin.is_new);
            progress.any_unsampled |= status == Status::Unsampled;
            progress.generator.learn(input, origin, status == Status::Held);
        }
        reviewed
    }

    fn count(&mut self, progress: &mut Progress, input: &Input, held: bool, is_new: bool) {
        let counts = &mut self.tested.counts;
        progress.accepted += usize::from(held);
        counts.inputs += usize::from(held);
        counts.distinct += usize::from(held && is_new);
        counts.discarded += usize::from(!held);
        if held && is_new && progress.compares_all && self.tested.witnesses.len() < WITNESS_CANDIDATES {
            self.tested.witnesses.push(input.clone());
        }
    }

    /// It may come between a batch's being made and sent, but never while one is in flight.
    fn try_supplied(&mut self, progress: &mut Progress, inputs: Vec<Input>) -> Step {
        for input in inputs {
            if progress.accepted == progress.wanted || self.is_too_long(&input) {
                continue;
            }
            let evaluated = self.try_one(&input, Rung::Tested, Mode { generated: true, results: true })?;
            let (held, is_new) = (evaluated.statuses().eq([Status::Held]), progress.generator.is_new(&input));
            progress.drawn += 1;
            self.count(progress, &input, held, is_new);
            progress.generator.adopt(input);
        }
        Ok(())
    }

    /// The smallest input that was kept from Node tells code that never ends from code that is slow on large numbers.
    fn try_too_long(&mut self, progress: &mut Progress) -> Step {
        let Some(first) = progress.first_too_long.take().filter(|_| !self.is_total()) else { return Ok(()) };
        let smallest =
            shrink(self.parameters(), first, |inputs| inputs.iter().position(|input| self.is_too_long(input)));
        self.screens = false;
        let is_slow =
            !self.translation.as_mut().is_some_and(|it| progress.accepted == 0 && it.is_nearly_short_enough(&smallest));
        self.try_one(&smallest, Rung::Tested, Mode { generated: true, results: false })?;
        if progress.accepted == 0 {
            // It is long on every input, and yet ends: only the interpreter is too slow for it.
            (self.translation, progress.too_long, progress.drawn) = (None, 0, 0);
            progress.generator.tame();
            progress.wanted = progress.wanted.min(if is_slow { SAMPLES_OF_SLOW_CODE } else { SAMPLES_OF_LONG_CODE });
            self.tested.notes.push("it runs long on every input, so it was given few".to_owned());
            return self.run_batches(progress, None);
        }
        let (left_out, example) = (plural(progress.too_long, "input"), self.show(&smallest));
        self.tested.notes.push(format!("left out {left_out} on which it runs long, from about {example}"));
        Ok(())
    }
}
