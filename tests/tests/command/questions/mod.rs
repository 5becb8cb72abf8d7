//! The questions of `report`, on traces whose every time is known, against plain models of their
//! definitions.

// They read `/dev/stdin`.
#![cfg(unix)]

mod command;
mod idle;
mod process;
mod rates;
mod slowest;
mod steps;

const SEEDS: u64 = 40;
