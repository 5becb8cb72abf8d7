//! A tracked allocation, and the errors of tracking one.

use super::device::Device;
use super::owned::OwnedText;
use super::readable::Escaped;
use core::fmt;

/// A snapshot of one tracked allocation. It prints as its name, description and device.
///
/// ```
/// let largest = gpu_annotate::memory::list().max_by_key(|allocation| allocation.bytes);
/// println!("{:?}", largest.as_ref().map(|allocation| (allocation.name(), allocation.description())));
/// ```
#[derive(Clone, Debug)]
pub struct Allocation {
    name: OwnedText,
    description: OwnedText,
    /// The device whose memory holds the allocation.
    pub device: Device,
    /// The address of the allocation's first byte.
    pub address: usize,
    /// The allocation's size in bytes.
    pub bytes: usize,
}

#[allow(
    clippy::needless_borrow,
    reason = "`OwnedText` is a `String` in an on build"
)]
impl Allocation {
    /// Returns the name under which the allocation is tracked.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Returns the allocation's shape and size as text. The wording may change between releases.
    #[must_use]
    pub fn description(&self) -> &str {
        &self.description
    }
}

#[doc(hidden)]
pub fn new(
    name: OwnedText,
    description: OwnedText,
    device: Device,
    address: usize,
    bytes: usize,
) -> Allocation {
    Allocation {
        name,
        description,
        device,
        address,
        bytes,
    }
}

impl fmt::Display for Allocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} ({} on {})",
            Escaped(self.name(), 200),
            Escaped(self.description(), 200),
            self.device
        )
    }
}

/// The error returned when an allocation cannot be tracked.
///
/// ```
/// use gpu_annotate::memory::{Element, ErrorKind, Tensor};
///
/// let error = Tensor::new(Element::F64, &[usize::MAX, 2]).bytes().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Overflow);
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    name: OwnedText,
}

/// The cause of a memory-tracking [`Error`].
///
/// ```
/// use gpu_annotate::memory::{Element, ErrorKind, Tensor};
///
/// let error = Tensor::new(Element::F32, &[4, 4]).stride(&[1, 2, 3]).bytes().unwrap_err();
/// assert_eq!(error.kind(), ErrorKind::Stride);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Another live allocation has this name. Reported only while a back end is listening.
    DuplicateName,
    /// The allocation's size or end address overflows a `usize`.
    Overflow,
    /// The number of strides does not match the tensor's number of dimensions.
    Stride,
}

impl Error {
    /// Returns the cause of this error.
    #[must_use]
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

#[inline]
#[doc(hidden)]
pub fn error(kind: ErrorKind) -> Error {
    let name = OwnedText::default();
    Error { kind, name }
}

#[doc(hidden)]
pub fn name_in_use(name: OwnedText) -> Error {
    let kind = ErrorKind::DuplicateName;
    Error { kind, name }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.kind {
            ErrorKind::DuplicateName => {
                write!(
                    f,
                    "an allocation named {:?} is already tracked; release it first, or use another name",
                    self.name
                )
            }
            ErrorKind::Overflow => f.write_str(
                "the allocation's size overflows the address space; check its extent, stride and batch count",
            ),
            ErrorKind::Stride => {
                f.write_str("a tensor needs a stride for each dimension, or for all but the contiguous one")
            }
        }
    }
}

impl core::error::Error for Error {}
