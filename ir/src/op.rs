//! The primitive operations. None throws: where JavaScript would, the frontend tests first.

use crate::Type;

macro_rules! operations {
    ($($(#[$doc:meta])* $variant:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub enum Op { $($(#[$doc])* $variant,)* }

        impl Op {
            pub const ALL: &[Op] = &[$(Op::$variant,)*];

            /// As in the text form.
            pub fn name(self) -> &'static str {
                match self { $(Op::$variant => $name,)* }
            }
        }
    };
}

operations! {
    Not "not",
    /// `===` on two values of one primitive type, which may be a union.
    Eq "eq",
    /// `Object.is`, likewise.
    SameValue "same_value",
    /// Like the next three: on two numbers, two bigints or two strings.
    Lt "lt",
    Le "le",
    Gt "gt",
    Ge "ge",

    /// Like the operations down to `Shr`: on numbers, or on bigints.
    Neg "neg",
    Add "add",
    Sub "sub",
    Mul "mul",
    /// A bigint divisor is not zero.
    Div "div",
    /// `%`. A bigint divisor is not zero.
    Rem "rem",
    /// A bigint exponent is not negative. On numbers it is unmodelled wherever [`crate::number::pow`] has no answer.
    Pow "pow",
    BitNot "bit_not",
    BitAnd "bit_and",
    BitOr "bit_or",
    BitXor "bit_xor",
    Shl "shl",
    Shr "shr",

    /// `>>>`. Like the operations down to `IsNaN`: on numbers.
    UShr "ushr",
    Imul "imul",
    Min "min",
    Max "max",
    Abs "abs",
    Floor "floor",
    Ceil "ceil",
    Round "round",
    Trunc "trunc",
    Sign "sign",
    IsInteger "is_integer",
    IsSafeInteger "is_safe_integer",
    IsFinite "is_finite",
    IsNaN "is_nan",

    /// Of a number that is an integer.
    ToBigInt "to_bigint",
    /// Of a bigint.
    ToNumber "to_number",
    /// Of a number or a bigint.
    ToString "to_string",

    /// Of a string, array, set, map or dictionary.
    Length "length",
    /// Two strings, or two arrays of one type.
    Concat "concat",
    /// `x.slice(from, to)` of a string or an array, for any two numbers.
    Slice "slice",
    /// A string in a string, or a primitive in an array.
    Includes "includes",
    IndexOf "index_of",
    StartsWith "starts_with",
    EndsWith "ends_with",
    /// The unit at an index that the string has.
    CharCode "char_code",
    /// The strings that `for...of` yields.
    CodePoints "code_points",
    /// An array of strings, and the separator.
    Join "join",
    Reverse "reverse",
    /// `[0, ..., n - 1]`, for an integer from 0 to 2^32 - 1.
    Range "range",

    /// Whether a string or array has an index (any number; -0 is 0), or a set, map or dictionary a key.
    Has "has",
    /// At an index or key that the string, array, map or dictionary has.
    Get "get",
    /// `(collection, key, value)`: an array with an index that it has replaced, or a map or dictionary with a key set.
    Put "put",
    /// A set with an element added.
    Insert "insert",
    /// A set, map or dictionary without a key.
    Remove "remove",
    /// A set's elements or a map's `[key, value]` pairs, in order of insertion. A dictionary's pairs have integer
    /// keys first, so a prover may assume nothing of their order.
    Entries "entries",
}

impl Op {
    /// `None` if the operation does not take such operands.
    pub fn result_type(self, operands: &[&Type]) -> Option<Type> {
        use Op::*;
        use Type::{Array, BigInt, Bool, Dict, Map, Number, Set, String};
        Some(match (self, operands) {
            (Not, [Bool]) => Bool,
            (Eq | SameValue, [a, b]) if a == b && a.is_primitive() => Bool,
            (Lt | Le | Gt | Ge, [a @ (Number | BigInt | String), b]) if a == b => Bool,
            (Neg | BitNot, [a @ (Number | BigInt)]) => (*a).clone(),
            (Add | Sub | Mul | Div | Rem | Pow | BitAnd | BitOr | BitXor | Shl | Shr, [a @ (Number | BigInt), b])
            | (Concat, [a @ (String | Array(_)), b])
                if a == b =>
            {
                (*a).clone()
            }
            (UShr | Imul | Min | Max, [Number, Number])
            | (Abs | Floor | Ceil | Round | Trunc | Sign, [Number])
            | (ToNumber, [BigInt])
            | (Length, [String | Array(_) | Set(_) | Map(..) | Dict(_)])
            | (IndexOf, [String, String])
            | (CharCode, [String, Number]) => Number,
            (IsInteger | IsSafeInteger | IsFinite | IsNaN, [Number])
            | (Includes | StartsWith | EndsWith, [String, String]) => Bool,
            (ToBigInt, [Number]) => BigInt,
            (ToString, [Number | BigInt]) => String,
            (Slice, [a @ (String | Array(_)), Number, Number]) | (Reverse, [a @ Array(_)]) => (*a).clone(),
            (Includes, [Array(element), x]) if **element == **x && x.is_primitive() => Bool,
            (IndexOf, [Array(element), x]) if **element == **x && x.is_primitive() => Number,
            (CodePoints, [String]) => Type::array(String),
            (Join, [Array(element), String]) if **element == String => String,
            (Range, [Number]) => Type::array(Number),
            (Has, [collection, key]) if key_type(collection)? == *key => Bool,
            (Get, [collection, key]) if key_type(collection)? == *key => value_type(collection)?.clone(),
            (Put, [collection @ (Array(_) | Map(..) | Dict(_)), key, value])
                if key_type(collection)? == *key && value_type(collection)? == *value =>
            {
                (*collection).clone()
            }
            (Insert, [collection @ Set(_), key]) | (Remove, [collection @ (Set(_) | Map(..) | Dict(_)), key])
                if key_type(collection)? == *key =>
            {
                (*collection).clone()
            }
            (Entries, [Set(element)]) => Array(element.clone()),
            (Entries, [collection @ (Map(..) | Dict(_))]) => {
                Type::array(Type::tuple([key_type(collection)?.clone(), value_type(collection)?.clone()]))
            }
            _ => return None,
        })
    }
}

fn key_type(collection: &Type) -> Option<&Type> {
    match collection {
        Type::String | Type::Array(_) => Some(&Type::Number),
        Type::Set(key) | Type::Map(key, _) if key.is_primitive() => Some(key),
        Type::Dict(_) => Some(&Type::String),
        _ => None,
    }
}

fn value_type(collection: &Type) -> Option<&Type> {
    match collection {
        Type::String => Some(collection),
        Type::Array(value) | Type::Map(_, value) | Type::Dict(value) => Some(value),
        _ => None,
    }
}
