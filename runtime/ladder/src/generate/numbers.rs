//! Draws numbers.

use eutaxy_ir::Value;
use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};

use super::domain::Range;
use super::draw::{Draw, Temper};

pub const MAX_SAFE: f64 = 9_007_199_254_740_991.0;

/// The likeliest to break something come first, so that a small `--samples` still meets them.
pub const EDGES: [f64; 30] = [
    1.0,
    -1.0,
    f64::NAN,
    0.5,
    f64::INFINITY,
    -0.0,
    MAX_SAFE,
    f64::NEG_INFINITY,
    0.0,
    2.0,
    -0.5,
    0.1,
    MAX_SAFE + 1.0,
    -MAX_SAFE,
    f64::MAX,
    5e-324,
    0.499_999_999_999_999_94,
    1.5,
    2.5,
    2_147_483_647.0,
    2_147_483_648.0,
    -2_147_483_649.0,
    4_294_967_295.0,
    4_294_967_296.0,
    4_503_599_627_370_497.0,
    1e21,
    f64::MIN,
    1.005,
    1.0 - f64::EPSILON / 2.0,
    -1.5,
];

/// How far from its simplest value a number strays once large inputs have proved too slow.
const TAME_SPREAD: f64 = 300.0;

pub fn as_number(value: &Value) -> Option<f64> {
    match value {
        Value::Number(number) => Some(*number),
        Value::BigInt(number) => number.to_f64(),
        _ => None,
    }
}

impl Draw<'_> {
    /// `previous` is what the same slot held in the element before.
    pub fn number(&mut self, mut range: Range, previous: Option<f64>) -> f64 {
        if self.tame {
            let centre = range.simplest();
            range =
                Range { low: range.low.max(centre - TAME_SPREAD), high: range.high.min(centre + TAME_SPREAD), ..range };
        }
        let range = range.tightened();
        if range.low >= range.high {
            return range.low;
        }
        let proposed = match (self.temper, previous) {
            (Temper::Simplest, _) => range.simplest(),
            (Temper::Edges(featured), _) if featured < EDGES.len() || self.rng.u8(..3) == 0 => {
                let edge = EDGES[featured % EDGES.len()];
                if range.contains(edge) { edge } else { self.edge(range) }
            }
            (Temper::Edges(_), _) => self.edge(range),
            (Temper::Runs(step), Some(previous)) => previous + step,
            (Temper::Runs(step), None) if !self.numbers.is_empty() && self.rng.bool() => self.earlier_number() + step,
            (Temper::Small | Temper::Runs(_), _) => self.small(range),
            (Temper::Wide, _) => self.wide(range),
            (Temper::Mixed, _) => match self.rng.u8(..16) {
                0..2 => self.edge(range),
                2..4 => self.near_constant(),
                4..7 => self.small(range),
                7..10 if !self.numbers.is_empty() => self.correlated(),
                10 | 11 => self.between_constants(),
                _ => self.wide(range),
            },
        };
        let number = if range.contains(proposed) { proposed } else { self.wide(range) };
        self.numbers.push(number);
        number
    }

    pub fn bigint(&mut self, mut range: Range, previous: Option<f64>) -> BigInt {
        range.make_whole();
        // Larger ones only make arithmetic slow.
        range.within(range.high.min(0.0) - 2f64.powi(130), range.low.max(0.0) + 2f64.powi(130));
        let near = self.number(range, previous);
        let whole = BigInt::from_f64(near).unwrap_or_default();
        // Past 2^53 a double is even, and a bigint need not be.
        let inside = near.abs() > MAX_SAFE && near > range.low && near < range.high;
        if inside { whole + self.rng.i32(-3..=3) } else { whole }
    }

    /// A valid date, mostly of this century, and often at the turn of a day.
    pub fn date(&mut self) -> f64 {
        const DAY_MS: f64 = 86_400_000.0;
        let (low, high) = if self.rng.u8(..8) == 0 { (-2.2e12, 2.5e14) } else { (0.0, 4.1e12) };
        let ms = self.number(Range { low, high, step: 1.0, allows_nan: false }, None) + 0.0;
        if self.rng.u8(..4) == 0 { (ms / DAY_MS).ceil() * DAY_MS - f64::from(self.rng.u8(..2)) } else { ms }
    }

    fn edge(&mut self, range: Range) -> f64 {
        let unit = range.step.max(1.0);
        let edge = match self.rng.u8(..10) {
            0..4 => EDGES[self.rng.usize(..EDGES.len())],
            4..7 => self.near_constant(),
            _ => f64::INFINITY,
        };
        if edge.is_infinite() && self.rng.u8(..8) > 0 || !range.contains(edge) {
            return [range.low, range.high, range.low + unit, range.high - unit][self.rng.usize(..4)];
        }
        edge
    }

    fn near_constant(&mut self) -> f64 {
        let Some(&constant) = self.rng.choice(self.constant_numbers) else { return 0.0 };
        match self.rng.u8(..12) {
            0..5 => constant,
            5 | 6 => constant + 1.0,
            7 | 8 => constant - 1.0,
            9 => -constant,
            10 => constant * f64::from(self.rng.u8(2..12)) / 2.0,
            _ if self.rng.bool() => constant.next_up(),
            _ => constant.next_down(),
        }
    }

    /// A `when` with no IR has its bounds among the constants.
    fn between_constants(&mut self) -> f64 {
        let (from, to) = (self.near_constant(), self.near_constant());
        let number = from + (to - from) * self.rng.f64();
        if (to - from).abs() > 2.0 && self.rng.u8(..4) > 0 { number.round() } else { number }
    }

    /// A little way from a number that met `when`, and whole if that was.
    pub fn nudged(&mut self, old: f64, range: Range) -> Option<f64> {
        let reach = old.abs().max(8.0) / f64::from(1 << self.rng.u8(..8));
        let number = old + reach * (self.rng.f64() - 0.5);
        Some(if old.fract() == 0.0 { number.round() } else { number }).filter(|&it| it != old && range.contains(it))
    }

    fn small(&mut self, range: Range) -> f64 {
        let distance = f64::from(self.rng.u8(..12).min(self.rng.u8(..16))) * range.step.max(1.0);
        let centre = range.simplest().ceil();
        if centre >= range.high || centre > range.low && self.rng.u8(..5) == 0 {
            centre - distance
        } else {
            centre + distance
        }
    }

    fn earlier_number(&mut self) -> f64 {
        self.numbers[self.rng.usize(..self.numbers.len())]
    }

    /// Equal to a number already in this input, or a telling distance from it.
    fn correlated(&mut self) -> f64 {
        let (earlier, sign) = (self.earlier_number(), if self.rng.bool() { 1.0 } else { -1.0 });
        match self.rng.u8(..10) {
            0..3 => earlier,
            3 | 4 => earlier + sign,
            5 | 6 => earlier + sign * self.near_constant(),
            7 => earlier + sign * self.earlier_number(),
            8 => earlier * sign * f64::from(self.rng.u8(1..6)),
            _ => self.near_constant() - earlier,
        }
    }

    /// Anywhere in the range: evenly, or evenly by its number of digits.
    fn wide(&mut self, range: Range) -> f64 {
        let (centre, width) = (range.simplest(), range.high - range.low);
        let mut number = if width <= 4.0 * MAX_SAFE && self.rng.bool() {
            range.low + self.rng.f64() * (width + range.step)
        } else {
            let downward = centre >= range.high || centre > range.low && self.rng.u8(..4) == 0;
            let reach = if downward { centre - range.low } else { range.high - centre };
            let most = match self.rng.u8(..32) {
                0 => f64::MAX,
                1..12 => 4.0 * MAX_SAFE,
                _ => 1e7,
            };
            let distance = (self.rng.f64() * reach.min(most).ln_1p()).exp_m1();
            if downward { centre - distance } else { centre + distance }
        };
        if range.step > 0.0 {
            return ((number / range.step).floor() * range.step).max(range.low).min(range.high);
        }
        let rounded = match self.rng.u8(..10) {
            0..5 if width > 4.0 => number.round(),
            0..7 => (number * 100.0).round() / 100.0,
            7 => (number * 2.0).round() / 2.0,
            _ => number,
        };
        if range.contains(rounded) {
            number = rounded;
        }
        number.max(range.low).min(range.high)
    }
}
