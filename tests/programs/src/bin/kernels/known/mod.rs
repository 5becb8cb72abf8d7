//! Workloads whose right figures are known, since each kernel spins for a given time. They match the
//! recordings of the same names in tests/h100, and tools/gpu_check/right_values.py has the figures.

pub mod failures;
pub mod graphs;
pub mod host;
pub mod resources;
pub mod waits;
