//! A macro for constants that mirror a vendor's C header.

/// Defines the constants, and a list `CONSTANTS` by which a test compares them with the header.
macro_rules! constants {
    ($($name:ident: $type:ty = $value:literal, $c:literal;)*) => {
        $(pub const $name: $type = $value;)*
        pub const CONSTANTS: &[(&str, u64)] = &[$(($c, $name as u64)),*];
    };
}
pub(crate) use constants;
