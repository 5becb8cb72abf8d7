//! The tables of the summary, for the command's own.

pub use gpu_annotate_trace::text::{Table, time};
