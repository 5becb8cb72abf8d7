//! Names for memory that the program allocates itself.
//!
//! Each allocation shows as a range over its lifetime, in the domain `memory`, and moves its device's
//! live-bytes counter. NVTX tools also get its address and name, and the summary gives the peak and
//! what was never released.
//!
//! ```
//! use gpu_annotate::Device;
//! use gpu_annotate::memory::Tracked;
//!
//! let weights = vec![0u16; 128 * 64];
//! let _tracked = Tracked::new("weights", Device::Host, weights.as_ptr(), 2 * weights.len());
//! ```
//!
//! The registry owns no memory, and is kept only while someone listens. Otherwise it stays empty, so
//! use it to look at a program and not to run one.

pub use gpu_annotate_types::allocation::{Allocation, Error, ErrorKind};
pub use gpu_annotate_types::tensor::{Element, Layout, Tensor};

use crate::engine::{allocations, if_active};
use core::fmt;
use gpu_annotate_types::allocation;
use gpu_annotate_types::argument::{Address, Text};
use gpu_annotate_types::device::Device;
use gpu_annotate_types::readable::Bytes;

/// A block of bytes that is tracked until this is dropped. Drop it before the memory is freed.
///
/// It cannot fail, and its name may repeat, so the program does the same whoever listens.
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
    /// The name is a string or `format_args!`.
    #[inline]
    pub fn new<K>(name: impl Text<K>, device: Device, address: impl Address, bytes: usize) -> Self {
        Self(if_active(name, |name| {
            allocations::Ticket::new(name, device, address.address(), bytes)
        }))
    }
}

/// Tracks a block of bytes until [`release`] is called with its name: a string or `format_args!`.
///
/// A name that is in use is an error only while someone listens, so do not pass it on with `?`.
/// [`Tracked`] has no errors.
///
/// ```
/// let scratch = vec![0u8; 4096];
/// let tracked = gpu_annotate::memory::track("scratch", gpu_annotate::Device::Host, scratch.as_ptr(), 4096);
/// assert!(tracked.is_ok());
/// ```
///
/// # Errors
/// If the name is in use, or the block would pass the end of the address space.
#[inline]
pub fn track<K>(
    name: impl Text<K>,
    device: Device,
    address: impl Address,
    bytes: usize,
) -> Result<(), Error> {
    enter(
        name,
        device,
        address.address(),
        Ok(bytes),
        format_args!("{}", Bytes(bytes as u64)),
    )
}

/// Tracks a tensor, whose size follows from its shape.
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
/// If the name is in use, or as for [`Tensor::bytes`].
#[inline]
pub fn track_tensor<K>(
    name: impl Text<K>,
    device: Device,
    address: impl Address,
    tensor: Tensor<'_>,
) -> Result<(), Error> {
    let bytes = tensor.bytes();
    let size = Bytes(*bytes.as_ref().unwrap_or(&0) as u64);
    enter(
        name,
        device,
        address.address(),
        bytes,
        format_args!("{tensor}, {size}"),
    )
}

#[inline]
fn enter<K>(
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

/// The live allocation with this name; the oldest, if there are several.
///
/// ```
/// assert!(gpu_annotate::memory::find("never tracked").is_none());
/// ```
#[inline]
#[must_use]
pub fn find<K>(name: impl Text<K>) -> Option<Allocation> {
    if_active(name, allocations::find)
}

/// All live allocations, oldest first.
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

/// The live bytes on a device.
///
/// ```
/// assert_eq!(gpu_annotate::memory::total_bytes(gpu_annotate::Device::Hip(7)), 0);
/// ```
#[inline]
#[must_use]
pub fn total_bytes(device: Device) -> u64 {
    allocations::live_and_peak_bytes(device).0
}

/// The most bytes that were ever live on a device.
///
/// ```
/// assert_eq!(gpu_annotate::memory::peak_bytes(gpu_annotate::Device::Hip(7)), 0);
/// ```
#[inline]
#[must_use]
pub fn peak_bytes(device: Device) -> u64 {
    allocations::live_and_peak_bytes(device).1
}

/// Ends what [`track`] or [`track_tensor`] began under this name, and says whether there was one.
/// Call it before freeing.
///
/// ```
/// assert!(!gpu_annotate::memory::release("never tracked"));
/// ```
#[inline]
pub fn release<K>(name: impl Text<K>) -> bool {
    if_active(name, allocations::release)
}

/// Releases all allocations.
///
/// ```
/// gpu_annotate::memory::clear();
/// assert_eq!(gpu_annotate::memory::list().count(), 0);
/// ```
#[inline]
pub fn clear() {
    allocations::release_all();
}
