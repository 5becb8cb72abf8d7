//! The run-time values of an event: numbers and text.

pub mod evaluated;
pub mod user_text;
pub mod values;
