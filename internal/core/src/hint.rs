//! A hint for the compiler.

/// Makes the compiler lay out the branch that calls this as the rare one. It leaves no code.
#[cold]
#[inline(always)]
pub fn rarely() {}
