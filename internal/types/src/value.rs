//! Numbers and text, as back ends and trace files get them.

use core::fmt;

/// A payload, a field or a counter's sample.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    /// An unsigned integer.
    U64(u64),
    /// A signed integer.
    I64(i64),
    /// A float.
    F64(f64),
    /// A bool.
    Bool(bool),
    /// Text. Only fields hold it.
    Str(&'a str),
}

impl Value<'_> {
    /// A counter's sample as an `i64` where that is exact, or else as a float.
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
