//! A comparison as text for a terminal, as Markdown and as JSON.

mod conclusion;
mod json;
mod names;
mod table;

pub use json::as_json;
pub use table::{as_markdown, as_text};
