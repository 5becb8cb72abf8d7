//! Events as threads write them, and their times.

pub mod clock;
pub mod loss;
pub mod record;
