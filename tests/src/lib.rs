//! What the test suites share: building programs, running them under tools, and reading the results.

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

/// A path in the repository.
pub fn repository(path: &str) -> std::path::PathBuf {
    std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
        .parent()
        .unwrap()
        .join(path)
}

/// The path that `tools/vendor-tools` exports under this name.
pub fn vendor_tool(variable: &str) -> std::path::PathBuf {
    let path = std::env::var_os(variable);
    path.unwrap_or_else(|| panic!("{variable} is not set; run `eval \"$(tools/vendor-tools)\"`"))
        .into()
}

/// The items, sorted, for comparing what several threads did.
pub fn sorted<T: Ord>(items: impl IntoIterator<Item = T>) -> Vec<T> {
    let mut items: Vec<_> = items.into_iter().collect();
    items.sort();
    items
}
