//! Adds up each row's calls and times over threads, processes and files.

mod all;
pub mod process;
mod sums;
mod thread;

pub use all::{RankTotals, Totals};
