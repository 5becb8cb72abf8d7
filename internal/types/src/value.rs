//! The number or string that back ends and trace files receive as a value.

use core::fmt;

/// The value of a payload, a field, a category or a counter.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// An unsigned integer.
    U64(u64),
    /// A signed integer.
    I64(i64),
    /// A floating-point number.
    F64(f64),
    /// A boolean.
    Bool(bool),
    /// A string. Only fields and categories can be strings.
    Str(&'a str),
}

impl Value<'_> {
    /// Returns an integer or a boolean as `Ok` if it fits an `i64`, and any other value as a float.
    #[inline]
    pub fn as_integer(self) -> Result<i64, f64> {
        match self {
            Self::U64(number) => number.try_into().map_err(|_| number as f64),
            Self::I64(number) => Ok(number),
            Self::F64(number) => Err(number),
            Self::Bool(flag) => Ok(flag.into()),
            Self::Str(_) => Err(f64::NAN),
        }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::U64(value) => value.fmt(f),
            Self::I64(value) => value.fmt(f),
            Self::F64(value) => value.fmt(f),
            Self::Bool(value) => value.fmt(f),
            Self::Str(value) => value.fmt(f),
        }
    }
}
