//! Rules for the repository's own files.

mod modules;
