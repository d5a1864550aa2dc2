//! Simplifying constructors: connectives, choice and comparison.

use eutaxy_ir::with_stack;
use num_traits::{Signed, Zero};

use super::{Domain, FALSE, Kind, Sort, TRUE, Term, Terms, rational};

impl Terms {
    pub fn bool(&self, value: bool) -> Term {
        if value { TRUE } else { FALSE }
    }

    pub fn not(&mut self, a: Term) -> Term {
        match (a, self.parts(a, Kind::Not)) {
            (TRUE, _) => FALSE,
            (FALSE, _) => TRUE,
            (_, Some([inner])) => inner,
            _ => self.raw(Kind::Not, &[a], Sort::Bool),
        }
    }

    pub fn and(&mut self, a: Term, b: Term) -> Term {
        let opposite = |a, b| self.parts(a, Kind::Not) == Some([b]);
        let holds = |whole, part| self.parts::<2>(whole, Kind::And).is_some_and(|parts| parts.contains(&part));
        if a == FALSE || b == FALSE || opposite(a, b) || opposite(b, a) {
            FALSE
        } else if a == TRUE || holds(b, a) {
            b
        } else if b == TRUE || a == b || holds(a, b) {
            a
        } else {
            self.raw(Kind::And, &[a, b], Sort::Bool)
        }
    }

    pub fn or(&mut self, a: Term, b: Term) -> Term {
        let not_a = self.not(a);
        self.implies(not_a, b)
    }

    pub fn implies(&mut self, a: Term, b: Term) -> Term {
        let broken = self.and_not(a, b);
        self.not(broken)
    }

    pub fn and_not(&mut self, a: Term, b: Term) -> Term {
        let not_b = self.not(b);
        self.and(a, not_b)
    }

    pub fn all(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(TRUE, |so_far, term| self.and(so_far, term))
    }

    pub fn any(&mut self, terms: impl IntoIterator<Item = Term>) -> Term {
        terms.into_iter().fold(FALSE, |so_far, term| self.or(so_far, term))
    }

    pub fn ite(&mut self, condition: Term, a: Term, b: Term) -> Term {
        if let Some([inner]) = self.parts(condition, Kind::Not) {
            return self.ite(inner, b, a);
        }
        let (a, b) = self.same_sort(a, b);
        let under = |branch: Term, side: usize| match self.parts::<3>(branch, Kind::Ite) {
            Some(parts) if parts[0] == condition => parts[side],
            _ => branch,
        };
        match (condition, under(a, 1), under(b, 2)) {
            (TRUE, a, _) => a,
            (FALSE, _, b) => b,
            (_, a, b) if a == b => a,
            (_, TRUE, b) => self.or(condition, b),
            (_, FALSE, b) => {
                let otherwise = self.not(condition);
                self.and(otherwise, b)
            }
            (_, a, TRUE) => self.implies(condition, a),
            (_, a, FALSE) => self.and(condition, a),
            (_, a, b) => self.raw(Kind::Ite, &[condition, a, b], self[a].sort),
        }
    }

    /// For Floats this is identity: NaN equals itself, and the zeros differ.
    pub fn equal(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = self.same_sort(a, b);
        let (a, b) = if self.is_constant(a) || (b < a && !self.is_constant(b)) { (b, a) } else { (a, b) };
        match b {
            _ if a == b => TRUE,
            _ if self.is_constant(a) => FALSE,
            TRUE => a,
            FALSE => self.not(a),
            _ => self.compare(Kind::Equal, a, b),
        }
    }

    pub fn differ(&mut self, a: Term, b: Term) -> Term {
        let equal = self.equal(a, b);
        self.not(equal)
    }

    pub fn le(&mut self, a: Term, b: Term) -> Term {
        let (a, b) = self.same_sort(a, b);
        self.compare(Kind::Le, a, b)
    }

    pub fn lt(&mut self, a: Term, b: Term) -> Term {
        let at_least = self.le(b, a);
        self.not(at_least)
    }

    /// `low <= value < end`.
    pub fn within(&mut self, low: Term, value: Term, end: Term) -> Term {
        let sides = [self.le(low, value), self.lt(value, end)];
        self.all(sides)
    }

    /// `low <= value <= high`.
    pub fn between(&mut self, low: Term, value: Term, high: Term) -> Term {
        let sides = [self.le(low, value), self.le(value, high)];
        self.all(sides)
    }

    /// That `term` is in the domain's range, written out even where its own range says so.
    pub fn bounds(&mut self, term: Term, Domain { sort, range, .. }: Domain) -> Term {
        if sort == Sort::Bool {
            return range.only_value().map_or(TRUE, |value| self.equal(term, self.bool(value == 1.0)));
        }
        let mut sides = Vec::new();
        for (end, upper) in [(range.low, false), (range.high, true)] {
            if sort.is_numeric() && end.is_finite() {
                let end = self.constant(rational(end), sort);
                sides.push(self.raw(Kind::Le, &if upper { [term, end] } else { [end, term] }, Sort::Bool));
            }
        }
        self.all(sides)
    }

    fn compare(&mut self, kind: Kind, a: Term, b: Term) -> Term {
        let again = |terms: &mut Self, a, b| if kind == Kind::Le { terms.le(a, b) } else { terms.equal(a, b) };
        let known = self.transfer(&kind, &[a, b], Sort::Bool, &mut |arg| self[arg].range);
        if let Some(value) = known.only_value() {
            return self.bool(value == 1.0);
        }
        if self[a].sort.is_numeric() {
            if let Some(gap) = self.constant_gap(a, b) {
                return self.bool(gap.is_zero() || (kind == Kind::Le && gap.is_positive()));
            }
            if let Some(gap) = self.cancelled_gap(a, b) {
                let surely = if kind == Kind::Le { gap.low >= 0.0 } else { gap.only_value() == Some(0.0) };
                if surely || gap.high < 0.0 || (kind == Kind::Equal && gap.low > 0.0) {
                    return self.bool(surely);
                }
            }
            if self[a].sort == Sort::Real
                && let (Some(a), Some(b)) = (self.as_int(a), self.as_int(b))
            {
                return again(self, a, b);
            }
        }
        for (tree, other, left) in [(a, b, true), (b, a, false)] {
            if let Some([condition, then, otherwise]) = self.parts(tree, Kind::Ite)
                && self[tree].cases
                && self.is_constant(other)
            {
                return self.remembered(kind.clone(), a, b, |terms| {
                    let [then, otherwise] = [then, otherwise]
                        .map(|leaf| if left { again(terms, leaf, other) } else { again(terms, other, leaf) });
                    terms.ite(condition, then, otherwise)
                });
            }
        }
        self.raw(kind, &[a, b], Sort::Bool)
    }

    pub(super) fn remembered(&mut self, kind: Kind, a: Term, b: Term, make: impl FnOnce(&mut Self) -> Term) -> Term {
        let key = (kind, a, b);
        if let Some(&term) = self.pushed.get(&key) {
            return term;
        }
        let term = with_stack(|| make(self));
        self.pushed.insert(key, term);
        term
    }

    /// An `Ite` with `change` applied to each of its constant leaves. `label` names the change.
    pub fn map_cases(&mut self, label: &'static str, tree: Term, change: &dyn Fn(&mut Self, Term) -> Term) -> Term {
        let Some([condition, a, b]) = self.parts(tree, Kind::Ite) else { return change(self, tree) };
        self.remembered(Kind::Builtin(label), tree, tree, |terms| {
            let [a, b] = [a, b].map(|branch| terms.map_cases(label, branch, change));
            terms.ite(condition, a, b)
        })
    }
}
