//! Tests that a program cannot tell that it is being recorded. Each program, or *host*, is a script
//! for the interpreter in `tests/hosts`.

mod captures;
mod comparison;
mod descriptors;
mod endings;
#[cfg(feature = "vendor")]
mod flows;
mod generated;
mod host;
mod limits;
mod output;
mod parts;
mod parts_generated;
mod reentry;
mod ring;
