//! NVIDIA's CUPTI, 11.8 to 13, which reports what the device ran and which call launched it.

pub mod abi;
mod api_call;
mod buffer;
mod callbacks;
mod calls;
mod find;
mod functions;
mod pool;
mod resources;
mod symbol;

pub use api_call::ApiCall;
pub use buffer::{Activity, Buffer, Memory, Record, Work};
pub use callbacks::{Listener, Subscription};
pub use calls::{Cupti, RELEASE_13};
pub use find::{InstalledDriver, candidates};
pub use functions::{Function, Role, STREAM_PARAMETERS, observed_functions};
pub use resources::Resource;
pub use symbol::Symbol;
