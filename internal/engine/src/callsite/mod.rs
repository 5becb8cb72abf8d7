//! What the macros' expansions call, and the call sites of other libraries.

mod default_name;
pub mod expansion;
#[cfg(feature = "tracing")]
pub mod foreign;
mod polls;
mod resolve;
mod site;
mod site_state;
