//! Helpers shared by the test suites, to build programs, run them under tools and read the results.

#![allow(missing_docs)]

pub mod cargo;
pub mod log;
#[cfg(all(doctest, feature = "all"))]
mod manual;
pub mod packaged;
pub mod published;
pub mod readers;
pub mod run;
pub mod rustc;
pub mod sources;
pub mod timeline;
pub mod trace;

pub use cargo::Build;
pub use run::{Outcome, Run, Tool};
pub use timeline::{Kind, Span, Timeline};

/// Converts a path relative to the repository's root into an absolute one.
pub fn repository(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap()
        .join(path)
}

/// Returns the path that `tools/vendor-tools` exports in this variable, and panics if it is unset.
pub fn vendor_tool(variable: &str) -> std::path::PathBuf {
    let path = std::env::var_os(variable);
    path.unwrap_or_else(|| panic!("{variable} is not set; run `eval \"$(tools/vendor-tools)\"`"))
        .into()
}

/// Collects the items in sorted order, for comparing results whose order depends on threads.
pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}
