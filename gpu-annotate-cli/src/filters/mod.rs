//! Stages that wrap a source and rewrite its events.

pub mod late_fields;
mod name_pattern;
mod skip;

pub use name_pattern::NamePattern;
pub use skip::Skip;
