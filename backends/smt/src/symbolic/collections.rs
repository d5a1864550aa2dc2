//! Sets, maps and dictionaries: an array of keys in order of insertion, and beside it an array of values.

use eutaxy_ir::{Op, Type};
use eutaxy_passes::Range;

use super::iterate::Body;
use super::operations::Equality;
use super::types::entry_types;
use super::{Array, Loops, Machine, Step, Sym};
use crate::term::{Domain, FALSE, Kind, LENGTHS, TRUE, Term, ZERO};

impl Machine<'_> {
    /// Whether the array has `wanted`, and the first index at which it does.
    pub(super) fn search(&mut self, array: &Array, wanted: &Sym, ty: &Type, how: Equality) -> Step<(Term, Term)> {
        let site = 2 * self.searched.insert_full((ty.clone(), how)).0 + 1;
        let body = Body {
            site,
            captured: wanted.clone(),
            reads_index: true,
            run: &|machine, wanted, state, item| {
                let (element, index) = item.expect("it walks an array");
                let found = machine.same(&element, wanted, ty, how);
                let (stop, value) = (machine.terms.ite(found, ZERO, crate::term::ONE), Sym::Scalar(index));
                let value = Some(Sym::product([Sym::Scalar(TRUE), value]));
                machine.follow(super::Flow { stop, value, next: Some(state.clone()) })
            },
        };
        let flow = self.walk(array, Sym::unit(), &body)?;
        let missing = Sym::product([FALSE, array.length].map(Sym::Scalar));
        let result = self.finish(flow, |_, _| Ok(missing))?;
        Ok((result.parts()[0].term(), result.parts()[1].term()))
    }

    pub(super) fn on_collection(&mut self, op: Op, values: &[Sym], ty: &Type, result: &Type) -> Step {
        let (keys, held, key_type) = match (ty, entry_types(ty)) {
            (Type::Set(key), _) => (values[0].array(), None, &**key),
            (_, Some((key, _))) => (values[0].parts()[0].array(), Some(values[0].parts()[1].array()), key),
            _ => unreachable!("the IR is verified"),
        };
        match (op, held) {
            (Op::Length, _) => return Ok(Sym::Number(self.whole(keys.length))),
            (Op::Entries, None) => return Ok(values[0].clone()),
            (Op::Entries, Some(held)) => return Ok(self.entries(keys, held, ty).into()),
            _ => {}
        }
        let (found, index) = self.search(keys, &values[1], key_type, Equality::SameValueZero)?;
        let missing = self.terms.not(found);
        let stored = self.without_minus_zero(&values[1]);
        let (keys, held) = match (op, held) {
            (Op::Has, _) => return Ok(Sym::Scalar(found)),
            (Op::Get, Some(held)) => return Ok(self.element(held, index, result)),
            (Op::Remove, _) => (self.without(keys, found, index), held.map(|held| self.without(held, found, index))),
            _ => {
                let longer = keys.push_if(&mut self.terms, missing, stored);
                let held = held.map(|held| {
                    if held.has_runs() {
                        let all = held.reindexed(&mut self.terms, longer.length, |_, index| index);
                        return self.replaced(&all, index, &values[2]);
                    }
                    self.replaced(held, index, &values[2]).push_if(&mut self.terms, missing, values[2].clone())
                });
                (longer, held)
            }
        };
        Ok(match held {
            Some(held) => Sym::product([keys.into(), held.into()]),
            None => keys.into(),
        })
    }

    pub(super) fn element(&mut self, array: &Array, index: Term, ty: &Type) -> Sym {
        array.get(&mut self.terms, index).unwrap_or_else(|| self.placeholder(ty))
    }

    pub(super) fn replaced(&mut self, array: &Array, index: Term, value: &Sym) -> Array {
        array.map_indexed(&mut self.terms, |terms, old, at| {
            let here = terms.equal(at, index);
            terms.merge(here, value, &old)
        })
    }

    fn without(&mut self, array: &Array, found: Term, index: Term) -> Array {
        let after = self.terms.plus(index, 1);
        let after = self.terms.ite(found, after, array.length);
        let (start, rest) =
            (array.slice(&mut self.terms, ZERO, index), array.slice(&mut self.terms, after, array.length));
        start.concat(&mut self.terms, &rest)
    }

    fn without_minus_zero(&mut self, key: &Sym) -> Sym {
        match key {
            Sym::Number(number) => {
                let zero = self.number(0.0);
                self.on_numbers(Op::Add, &[*number, zero])
            }
            _ => key.map_children(&mut |member| self.without_minus_zero(member)),
        }
    }

    fn entries(&mut self, keys: &Array, held: &Array, ty: &Type) -> Array {
        let filler = self.placeholder(entry_types(ty).expect("it has values").1);
        let pairs = keys.map_indexed(&mut self.terms, |terms, key, index| {
            Sym::product([key, held.get(terms, index).unwrap_or_else(|| filler.clone())])
        });
        if !matches!(ty, Type::Dict(_)) || self.keeps_its_order(keys) {
            return pairs;
        }
        // Keys that are array indices come first, so all that is known is that each entry is one of the pairs.
        let (scope, last) = (self.scope.clone(), self.terms.plus(keys.length, -1));
        let place = |terms: &mut crate::term::Terms, index| {
            let chosen = terms.unknown("order", Domain::integers(LENGTHS), &[&scope[..], &[index]].concat());
            terms.min(chosen, last)
        };
        if let Loops::Bounded(_) = self.settings.loops {
            let indices = (0..pairs.parts.len()).map(|at| self.terms.int(at)).collect::<Vec<_>>();
            let elements = indices.into_iter().filter_map(|index| {
                let from = place(&mut self.terms, index);
                pairs.get(&mut self.terms, from)
            });
            let elements: Vec<_> = elements.collect();
            return Array::prefix_of(&mut self.terms, keys.length, elements);
        }
        pairs.reindexed(&mut self.terms, keys.length, place)
    }

    /// Whether a dictionary's keys can be taken to be in the order in which it lists them.
    fn keeps_its_order(&mut self, keys: &Array) -> bool {
        let named = |term: Term| matches!(&self.terms[term].kind, Kind::Text(key) if key.as_array_index().is_none());
        let key = |part: &super::array::Part| part.element.term();
        // An input could have been built in the order in which it lists its keys.
        let whole_input = matches!(&keys.parts[..], [only] if only.run.is_some() && self.is_input(key(only)));
        let hunting = matches!(self.settings.loops, Loops::Bounded(_)) && !self.settings.faithful;
        hunting || whole_input || keys.parts.iter().map(key).all(named) || self.terms[keys.length].range == Range::ZERO
    }
}
