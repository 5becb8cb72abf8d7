//! Devices, and the vendor objects that can be given a name.

use core::fmt;

/// The CPU or a GPU. A GPU is identified by the ordinal that its vendor's runtime uses.
///
/// ```
/// assert_eq!(gpu_annotate::Device::Cuda(1).to_string(), "cuda:1");
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Device {
    /// The CPU.
    Host,
    /// An NVIDIA GPU.
    Cuda(u32),
    /// An AMD GPU.
    Hip(u32),
}

impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => f.write_str("host"),
            Self::Cuda(ordinal) => write!(f, "cuda:{ordinal}"),
            Self::Hip(ordinal) => write!(f, "hip:{ordinal}"),
        }
    }
}

/// A device, context or event that can be named in a vendor's profiler.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum VendorObject {
    Device(Device),
    Context(usize),
    Event(usize),
}
