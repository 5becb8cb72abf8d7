//! What one event adds to its label: numbers and text.

pub mod evaluated;
pub mod text;
pub mod user_text;
pub mod values;
