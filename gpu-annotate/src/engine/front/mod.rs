//! Call sites, and what expansions and the plain API call.

pub mod args;
#[cfg(feature = "trace")]
pub mod captures;
pub mod control;
pub mod draft;
pub mod expansion;
#[cfg(feature = "tracing")]
pub mod foreign;
pub mod names;
pub mod objects;
pub mod polls;
pub mod pushes;
pub mod resolve;
pub mod sheet;
pub mod site;
pub mod site_state;
pub mod status;
