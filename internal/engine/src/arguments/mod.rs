//! Evaluation of an annotation's arguments.

pub mod args;
pub mod buffer;
