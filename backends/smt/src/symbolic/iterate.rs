//! Loops: round by round where that is possible, and by a summary elsewhere.

use super::array::Part;
use super::{Array, Flow, Loops, Machine, Step, Sym, TooLarge};
use crate::term::{FALSE, ONE, TRUE, Term, ZERO};

/// The most rounds that are written out when no input can need more.
pub const MAX_EXPANSION: usize = 64;
/// The same, for a loop whose rounds do not depend on the input at all.
const MAX_FIXED_ROUNDS: usize = 300;

/// Takes the captured values, the state, and any element with its index.
type Round<'f> = &'f dyn Fn(&mut Machine, &Sym, &Sym, Option<(Sym, Term)>) -> Step;

pub struct Body<'f> {
    /// Tells this body from every other.
    pub site: usize,
    /// All that it reads from outside the loop.
    pub captured: Sym,
    pub reads_index: bool,
    pub run: Round<'f>,
}

impl Machine<'_> {
    /// The flow continues where the loop ran out of elements.
    pub(super) fn walk(&mut self, array: &Array, first: Sym, body: &Body) -> Result<Flow, TooLarge> {
        let mut parts = array.parts.iter();
        self.rounds(first, |machine, state| {
            let Some(part) = parts.next() else { return Ok(None) };
            let skipped = Flow::continuing(state.clone());
            let present = machine.settle(part.present);
            if present == FALSE || machine.range(part.length()).high <= 0.0 {
                return Ok(Some(skipped));
            }
            let visited = machine.visit(part, present, state, body)?;
            Ok(Some(machine.either(present, visited, skipped)))
        })
    }

    fn visit(&mut self, part: &Part, present: Term, state: &Sym, body: &Body) -> Result<Flow, TooLarge> {
        if let Some(run) = part.run {
            return self.supposing(present, |machine| {
                let checked = machine
                    .supposing(TRUE, |it| it.assume_checked(run.index, run.length).then(|| it.clamped(&part.element)));
                let part = checked.map_or_else(|| part.clone(), |element| Part { element, ..part.clone() });
                machine.summarise(Some(&part), state, body)
            });
        }
        let item = Some((part.element.clone(), part.offset));
        self.under(present, |machine| (body.run)(machine, &body.captured, state, item))
    }

    /// The same value under the present context, with the ranges that its numbers have there built into them.
    fn clamped(&mut self, sym: &Sym) -> Sym {
        match sym {
            Sym::Number(number)
                if self.terms[number.value].sort.is_numeric() && !self.terms[number.value].range.is_bounded() =>
            {
                let mut number = self.known(*number);
                let range = self.range(number.value);
                if range.is_bounded() {
                    let [low, high] = [range.low, range.high].map(|end| self.terms.double(end));
                    let raised = self.terms.max(number.value, low);
                    number.value = self.terms.min(raised, high);
                }
                Sym::Number(number)
            }
            Sym::Product(_) => sym.map_children(&mut |part| self.clamped(part)),
            _ => sym.clone(),
        }
    }

    /// A loop that walks no array.
    pub(super) fn repeat(&mut self, first: Sym, body: &Body) -> Result<Flow, TooLarge> {
        let most_unsure = match self.settings.loops {
            Loops::Summarised => 0,
            Loops::Expanded => MAX_EXPANSION,
            Loops::Bounded(size) => size + 1,
        };
        let (mut count, mut unsure) = (0, 0);
        let mut flow = self.rounds(first.clone(), |machine, state| {
            if unsure > most_unsure || count > MAX_FIXED_ROUNDS {
                return Ok(None);
            }
            let flow = machine.under(TRUE, |machine| (body.run)(machine, &body.captured, state, None))?;
            count += 1;
            unsure += usize::from(flow.stop != ONE);
            Ok(Some(flow))
        })?;
        if flow.next.is_none() {
            return Ok(flow);
        }
        if !matches!(self.settings.loops, Loops::Bounded(_)) {
            return self.summarise(None, &first, body);
        }
        self.cut_short = true;
        let (going, cut) = (self.terms.equal(flow.stop, ONE), self.endless());
        flow = self.left_early(flow);
        Ok(self.either(going, cut, flow))
    }

    /// Chains the flows that `round` gives, each from the state that the last left, until it gives none.
    fn rounds(
        &mut self,
        first: Sym,
        mut round: impl FnMut(&mut Self, &Sym) -> Result<Option<Flow>, TooLarge>,
    ) -> Result<Flow, TooLarge> {
        let (mark, calls, depth) = (self.context.mark(), self.calls.len(), self.path.len());
        let mut exits = Vec::new();
        let mut last = Flow::continuing(first);
        while let Some(state) = last.next.clone() {
            self.spend()?;
            let going = self.terms.equal(last.stop, ONE);
            self.assume(going);
            if going == FALSE || (going != TRUE && self.context.is_impossible()) {
                last = self.left_early(last);
                break;
            }
            self.path.push(going);
            let Some(flow) = round(self, &state)? else { break };
            exits.push((going, std::mem::replace(&mut last, flow)));
        }
        self.context.restore(mark);
        self.calls.truncate(calls);
        self.path.truncate(depth);
        Ok(exits.into_iter().rev().fold(last, |later, (going, flow)| {
            let left = self.left_early(flow);
            self.either(going, later, left)
        }))
    }

    /// A flow where it is known not to continue.
    pub(super) fn left_early(&mut self, flow: Flow) -> Flow {
        let stop = self.terms.map_cases("leave", flow.stop, &|_, code| if code == ONE { ZERO } else { code });
        Flow { stop, value: flow.value, next: None }
    }
}
