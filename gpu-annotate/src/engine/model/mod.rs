//! Labels, domains, the evaluated annotation, and what a back end implements.

pub mod allocations;
pub mod backend;
pub mod cached;
pub mod default_name;
pub mod domain;
pub mod evaluated;
pub mod label;
pub mod receiver;
pub mod runtime;
pub mod stream;
pub mod user_text;
pub mod values;
