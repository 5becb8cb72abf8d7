//! Start-up, dispatch, and the registries of streams and allocations.

pub mod allocations;
pub mod attend;
pub mod device;
pub mod dispatch;
pub mod hold;
pub mod range;
pub mod route;
pub mod start_up;
pub mod streams;
