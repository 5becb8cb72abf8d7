//! The figures, from events with made-up times.

mod cases;
mod device;
mod model;
mod random;
mod support;
mod text;
