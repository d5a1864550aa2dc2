//! JavaScript's arithmetic, where it differs from Rust's.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};

pub const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;

/// The bits, with every NaN the same.
pub fn bits(x: f64) -> u64 {
    if x.is_nan() { f64::NAN.to_bits() } else { x.to_bits() }
}

pub fn is_integer(x: f64) -> bool {
    x.is_finite() && x.trunc() == x
}

pub fn is_safe_integer(x: f64) -> bool {
    is_integer(x) && x.abs() <= MAX_SAFE_INTEGER
}

pub fn to_string(x: f64) -> String {
    ryu_js::Buffer::new().format(x).to_owned()
}

/// Halves go up, and the sign of a zero result is that of `x`.
pub fn round(x: f64) -> f64 {
    let floor = x.floor();
    (if x - floor >= 0.5 { floor + 1.0 } else { floor }).copysign(x)
}

pub fn sign(x: f64) -> f64 {
    if x == 0.0 { x } else { x.signum() }
}

pub fn min(a: f64, b: f64) -> f64 {
    if a.is_nan() || b.is_nan() { f64::NAN } else { std::cmp::min_by(a, b, f64::total_cmp) }
}

pub fn max(a: f64, b: f64) -> f64 {
    -min(-a, -b)
}

pub fn to_uint32(x: f64) -> u32 {
    // NaN and the infinities leave NaN, which casts to 0.
    x.trunc().rem_euclid(4_294_967_296.0) as u32
}

pub fn to_int32(x: f64) -> i32 {
    to_uint32(x) as i32
}

/// A position as `slice` reads it: truncated, from the end if negative, and clamped.
pub fn relative_index(position: f64, length: usize) -> usize {
    let position = position.trunc();
    ((if position < 0.0 { length as f64 + position } else { position }) as usize).min(length)
}

/// `base ** exponent` where engines agree: the cases that the standard spells out, and whole powers of an integer or
/// of a power of two whose result is a double or overflows. Elsewhere the last digit is the engine's choice: `None`.
pub fn pow(base: f64, exponent: f64) -> Option<f64> {
    if exponent.is_nan() || (base.abs() == 1.0 && exponent.is_infinite()) {
        return Some(f64::NAN);
    }
    let spelled_out = exponent == 0.0 || base == 0.0 || !base.is_finite() || exponent.is_infinite();
    if spelled_out || (base < 0.0 && !is_integer(exponent)) {
        return Some(base.powf(exponent));
    }
    if !is_integer(exponent) {
        return None;
    }
    let power_of_two = base.is_normal() && base.to_bits() << 12 == 0;
    if power_of_two {
        return Some(base.powf(exponent)).filter(|result| !result.is_subnormal());
    }
    if !is_integer(base) || exponent < 0.0 {
        return None;
    }
    if base.abs().log2() * exponent > 1025.0 {
        return Some(base.powf(exponent));
    }
    let exact = BigInt::from_f64(base)?.pow(exponent as u32);
    exact.to_f64().filter(|result| BigInt::from_f64(*result).as_ref() == Some(&exact))
}
