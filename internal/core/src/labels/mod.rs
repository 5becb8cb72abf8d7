//! Labels, which hold what all events of an annotation share: its name, domain and constant
//! options.

pub mod cached;
pub mod domain;
pub mod label;
