//! What was written against a release, or saved by one, keeps working.

#![cfg(target_os = "linux")]

mod files;
#[cfg(feature = "vendor")]
mod programs;

/// The commits, oldest first. Each has a folder in `saved/`.
const RELEASES: [&str; 2] = ["d77654a", "61aa291"];
