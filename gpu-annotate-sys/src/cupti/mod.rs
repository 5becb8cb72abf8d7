//! NVIDIA's CUPTI, 11.8 to 13, which reports what the device ran and which call launched it.

pub mod abi;
mod buffer;
mod callbacks;
mod calls;
mod find;
mod lent;

pub use buffer::{Activity, Buffer, Record};
pub use callbacks::{Listener, Subscription};
pub use calls::{Call, Cupti};
pub use find::{InstalledDriver, candidates};
