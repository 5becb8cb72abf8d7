//! Tracks and names the memory that a program allocates itself.
//!
//! Each allocation appears as a range over its lifetime in the domain `memory`, and updates its
//! device's counter of live bytes. NVTX tools also receive its address and name. The summary shows
//! the peak usage and what was never released.
//!
//! ```
//! use gpu_annotate::Device;
//! use gpu_annotate::memory::Tracked;
//!
//! let weights = vec![0u16; 128 * 64];
//! let _tracked = Tracked::new("weights", Device::Host, weights.as_ptr(), 2 * weights.len());
//! ```
//!
//! The registry of allocations owns no memory, and stays empty unless a back end is listening. Use
//! it to inspect a program, never to drive the program's logic.

pub use gpu_annotate_types::allocation::{Allocation, Error, ErrorKind};
pub use gpu_annotate_types::tensor::{Element, Layout, Tensor};

use crate::engine::{allocations, if_active};
use core::fmt;
use gpu_annotate_types::allocation;
use gpu_annotate_types::argument::{Address, Text};
use gpu_annotate_types::device::Device;
use gpu_annotate_types::readable::Bytes;

/// A guard that tracks a block of memory until it is dropped. Drop it before freeing the memory.
///
/// Creating one cannot fail and names may repeat, so profiling never changes the program's flow.
///
/// ```
/// use gpu_annotate::Device;
/// use gpu_annotate::memory::{self, Tracked};
///
/// let tracked = [0x1000, 0x2000].map(|address| Tracked::new("layer", Device::Cuda(0), address, 512));
/// drop(tracked);
/// assert_eq!(memory::total_bytes(Device::Cuda(0)), 0);
/// ```
#[must_use = "the allocation ends when this is dropped; keep it beside the memory"]
pub struct Tracked(#[allow(dead_code, reason = "kept for its drop")] allocations::Ticket);
opaque_debug!(Tracked);

impl Tracked {
    /// Starts tracking `bytes` bytes at `address`, named by a string or `format_args!`.
    #[inline]
    pub fn new<K>(name: impl Text<K>, device: Device, address: impl Address, bytes: usize) -> Self {
        Self(if_active(name, |name| {
            allocations::Ticket::new(name, device, address.address(), bytes)
        }))
    }
}

/// Tracks a block of memory until [`release`] is called with its name: a string or `format_args!`.
///
/// A duplicate name is an error only while a back end is listening, so do not propagate the error
/// with `?`. [`Tracked`] is an alternative that cannot fail.
///
/// ```
/// let scratch = vec![0u8; 4096];
/// let tracked = gpu_annotate::memory::track("scratch", gpu_annotate::Device::Host, scratch.as_ptr(), 4096);
/// assert!(tracked.is_ok());
/// ```
///
/// # Errors
/// Fails if the name is in use, or the block extends past the end of the address space.
#[inline]
pub fn track<K>(
    name: impl Text<K>,
    device: Device,
    address: impl Address,
    bytes: usize,
) -> Result<(), Error> {
    register(
        name,
        device,
        address.address(),
        Ok(bytes),
        format_args!("{}", Bytes(bytes as u64)),
    )
}

/// Tracks a tensor like [`track`], computing its size from its shape.
///
/// ```
/// use gpu_annotate::Device;
/// use gpu_annotate::memory::{self, Element, Layout, Tensor};
///
/// let shape = Tensor::new(Element::BF16, &[1024, 512]).layout(Layout::ColumnMajor).batch(4);
/// if let Err(error) = memory::track_tensor("A", Device::Cuda(0), 0x7f00_0000_u64, shape) {
///     eprintln!("{error}");
/// }
/// ```
///
/// # Errors
/// Fails in the same cases as [`track`] and [`Tensor::bytes`].
#[inline]
pub fn track_tensor<K>(
    name: impl Text<K>,
    device: Device,
    address: impl Address,
    tensor: Tensor<'_>,
) -> Result<(), Error> {
    let bytes = tensor.bytes();
    let size = Bytes(*bytes.as_ref().unwrap_or(&0) as u64);
    register(
        name,
        device,
        address.address(),
        bytes,
        format_args!("{tensor}, {size}"),
    )
}

#[inline]
fn register<K>(
    name: impl Text<K>,
    device: Device,
    address: usize,
    bytes: Result<usize, Error>,
    description: fmt::Arguments<'_>,
) -> Result<(), Error> {
    let bytes = bytes?;
    address
        .checked_add(bytes)
        .ok_or(allocation::error(ErrorKind::Overflow))?;
    if_active(name, |name| {
        allocations::track(name, device, address, bytes, description).err()
    })
    .map_or(Ok(()), Err)
}

/// Returns the live allocation with this name, or the oldest one if there are several.
///
/// ```
/// assert!(gpu_annotate::memory::find("never tracked").is_none());
/// ```
#[inline]
#[must_use]
pub fn find<K>(name: impl Text<K>) -> Option<Allocation> {
    if_active(name, allocations::find)
}

/// Returns all live allocations, oldest first.
///
/// ```
/// for allocation in gpu_annotate::memory::list() {
///     println!("{allocation}");
/// }
/// ```
#[inline]
pub fn list() -> impl Iterator<Item = Allocation> {
    allocations::list().into_iter()
}

/// Returns the total size of the live tracked allocations on a device.
///
/// ```
/// assert_eq!(gpu_annotate::memory::total_bytes(gpu_annotate::Device::Hip(7)), 0);
/// ```
#[inline]
#[must_use]
pub fn total_bytes(device: Device) -> u64 {
    allocations::live_and_peak_bytes(device).0
}

/// Returns the highest value that [`total_bytes`] has had for a device.
///
/// ```
/// assert_eq!(gpu_annotate::memory::peak_bytes(gpu_annotate::Device::Hip(7)), 0);
/// ```
#[inline]
#[must_use]
pub fn peak_bytes(device: Device) -> u64 {
    allocations::live_and_peak_bytes(device).1
}

/// Stops tracking the allocation that [`track`] or [`track_tensor`] registered under this name, and
/// returns whether there was one. Call it before freeing the memory.
///
/// ```
/// assert!(!gpu_annotate::memory::release("never tracked"));
/// ```
#[inline]
pub fn release<K>(name: impl Text<K>) -> bool {
    if_active(name, allocations::release)
}

/// Stops tracking all allocations. No memory is freed.
///
/// ```
/// gpu_annotate::memory::clear();
/// assert_eq!(gpu_annotate::memory::list().count(), 0);
/// ```
#[inline]
pub fn clear() {
    allocations::release_all();
}
