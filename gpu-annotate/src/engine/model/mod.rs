//! Labels, domains, the evaluated annotation, and what a back end implements.

pub mod backend;
pub mod cached;
pub mod default_name;
pub mod device_work;
pub mod domain;
pub mod evaluated;
pub mod label;
pub mod receiver;
pub mod recorder;
pub mod stream;
pub mod values;
