//! The launch join: ties each piece of device work, wait and allocation to the ranges that caused it.
//!
//! A [`Collector`] hears a process's events and gives a [`Joined`]. Every figure that involves a
//! device is computed from that.

pub mod allocations;
pub mod busy;
pub mod charges;
mod collector;
pub mod faults;
mod graphs;
pub mod helpers;
mod join;
mod joined;
pub mod kernels;
mod log;
mod notes;
pub mod owners;
pub mod scopes;

pub use collector::Collector;
pub use joined::{Joined, Wait, Work};
