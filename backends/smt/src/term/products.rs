//! What is still said of products and quotients when they are unknown functions: enough algebra for most proofs, and
//! all of it linear.

use itertools::Itertools;

use super::{Kind, ONE, Sort, TRUE, Term, Terms, ZERO};

/// The most products that are compared with each other, or multiplied out.
const MAX_PRODUCTS: usize = 40;

#[derive(Default)]
pub struct Products {
    /// Each factor with the other one.
    factors: Vec<(Term, Term)>,
    /// Each application that is equated with something, and that.
    definitions: Vec<(Term, Term)>,
}

impl Products {
    /// The facts that come with one more term.
    pub fn facts(&mut self, terms: &mut Terms, term: Term) -> Vec<Term> {
        let (kind, args) = (terms[term].kind.clone(), terms[term].args.clone());
        match (kind, &args[..]) {
            (Kind::Equal, &[a, b]) if terms[a].sort == Sort::Int => {
                let sides = [(a, b), (b, a)]
                    .into_iter()
                    .filter(|&(side, other)| terms.applied(side).is_some() && !terms.is_constant(other));
                let (new, factors) = (sides.collect_vec(), self.factors.clone());
                self.definitions.extend(&new);
                new.iter()
                    .cartesian_product(&factors)
                    .flat_map(|(&it, &product)| self.unfolded(terms, product, it))
                    .collect()
            }
            _ if !terms.is_nonlinear(term) => Vec::new(),
            (Kind::Mul, &[a, b]) if a <= b => {
                let mirrored = terms.raw(Kind::Mul, &[b, a], terms[term].sort);
                let mut facts = vec![terms.equal(term, mirrored)];
                for product in
                    [(a, b), (b, a)].into_iter().filter(|_| self.factors.len() < 2 * MAX_PRODUCTS).collect_vec()
                {
                    facts.extend(self.of_factor(terms, product));
                    self.factors.push(product);
                }
                facts
            }
            (Kind::Div | Kind::Mod, &[a, b]) => {
                let (quotient, rest) = (terms.div(a, b), terms.modulo(a, b));
                let multiple = terms.mul(b, quotient);
                let whole = terms.add(multiple, rest);
                let exact = [terms.equal(a, whole), terms.within(ZERO, rest, b)];
                let (positive, exact) = (terms.lt(ZERO, b), terms.all(exact));
                vec![terms.implies(positive, exact)]
            }
            (Kind::Divide, &[a, b]) => {
                let back = terms.mul(term, b);
                let (zero, exact) = (terms.equal(b, ZERO), terms.equal(back, a));
                vec![terms.or(zero, exact)]
            }
            _ => Vec::new(),
        }
    }

    fn of_factor(&self, terms: &mut Terms, (factor, other): (Term, Term)) -> Vec<Term> {
        let product = terms.mul(factor, other);
        let spread = distributed(terms, factor, other);
        let mut facts = vec![terms.equal(product, spread)];
        let peers = self.factors.iter().filter(|(shared, _)| *shared == factor).map(|(_, peer)| *peer);
        facts.extend(
            [ZERO, ONE].into_iter().chain(peers.take(6)).map(|peer| ordered(terms, factor, other, peer)).collect_vec(),
        );
        facts.extend(self.definitions.iter().flat_map(|&definition| self.unfolded(terms, (factor, other), definition)));
        facts
    }

    /// Brings in the product with what a function is defined as, so that the solver can match the two.
    fn unfolded(
        &self,
        terms: &mut Terms,
        (factor, other): (Term, Term),
        (defined, meaning): (Term, Term),
    ) -> Option<Term> {
        let is_sum = matches!(terms[meaning].kind, Kind::Add | Kind::Ite);
        (is_sum && terms.applied(other) == terms.applied(defined) && self.factors.len() < 2 * MAX_PRODUCTS).then(|| {
            let (whole, spread) =
                (terms.raw(Kind::Mul, &[factor, meaning], Sort::Int), distributed(terms, factor, meaning));
            terms.equal(whole, spread)
        })
    }
}

/// The product, multiplied out by one level.
fn distributed(terms: &mut Terms, factor: Term, other: Term) -> Term {
    match (terms[other].kind.clone(), &terms[other].args.clone()[..]) {
        (Kind::Add, &[a, b]) => {
            let (a, b) = (terms.mul(factor, a), terms.mul(factor, b));
            terms.add(a, b)
        }
        (Kind::Ite, &[condition, a, b]) => {
            let (a, b) = (terms.mul(factor, a), terms.mul(factor, b));
            terms.ite(condition, a, b)
        }
        (Kind::Mul, &[scale, rest]) if terms.is_constant(scale) => {
            let inner = terms.mul(factor, rest);
            terms.mul(scale, inner)
        }
        _ => terms.mul(factor, other),
    }
}

/// Multiplying by a factor that is not negative keeps the order of `a` and `b`, and integers at least that far apart.
fn ordered(terms: &mut Terms, factor: Term, a: Term, b: Term) -> Term {
    let gap = if terms[a].sort == Sort::Int && terms[b].sort == Sort::Int { factor } else { ZERO };
    let (not_negative, mut fact) = (terms.le(ZERO, factor), TRUE);
    for (low, high) in [(a, b), (b, a)] {
        let (low_product, high_product) = (terms.mul(factor, low), terms.mul(factor, high));
        let raised = terms.add(low_product, gap);
        let (at_most, kept) = (terms.le(low, high), terms.le(low_product, high_product));
        let (below, apart) = (terms.lt(low, high), terms.le(raised, high_product));
        let cases = [fact, terms.implies(at_most, kept), terms.implies(below, apart)];
        fact = terms.all(cases);
    }
    terms.implies(not_negative, fact)
}
