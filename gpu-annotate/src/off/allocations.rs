//! The off build's registry of allocations, which always stays empty.

use core::fmt::Arguments;
use gpu_annotate_types::allocation::{Allocation, Error};
use gpu_annotate_types::device::Device;

#[derive(Default)]
pub struct Ticket;

impl Ticket {
    nothing! { fn new(_: Arguments<'_>, _: Device, _: usize, _: usize) -> Self = Self; }
}

nothing! {
    fn track(_: Arguments<'_>, _: Device, _: usize, _: usize, _: Arguments<'_>) -> Result<(), Error> = Ok(());
    fn find(_: Arguments<'_>) -> Option<Allocation> = None;
    fn list() -> [Allocation; 0] = [];
    fn live_and_peak_bytes(_: Device) -> (u64, u64) = (0, 0);
    fn release(_: Arguments<'_>) -> bool = false;
    fn release_all();
}
