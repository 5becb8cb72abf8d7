//! Call sites: those that the macros expand to, and those of other libraries such as `tracing`.

mod default_name;
pub mod expansion;
#[cfg(feature = "tracing")]
pub mod foreign;
mod polls;
mod resolve;
mod site;
mod site_state;
