//! An entry in the registry of allocations, and why there may be none.

use super::device::Device;
use super::owned::OwnedText;
use super::readable::Escaped;
use core::fmt;

/// A copy of an entry in the registry. It prints as its name, description and device.
///
/// ```
/// let largest = gpu_annotate::memory::list().max_by_key(|allocation| allocation.bytes);
/// println!("{:?}", largest.as_ref().map(|allocation| (allocation.name(), allocation.description())));
/// ```
#[derive(Clone, Debug)]
pub struct Allocation {
    name: OwnedText,
    description: OwnedText,
    /// Where it lives.
    pub device: Device,
    /// Its first byte.
    pub address: usize,
    /// Its size.
    pub bytes: usize,
}

#[allow(
    clippy::needless_borrow,
    reason = "`OwnedText` is a `String` in an on build"
)]
impl Allocation {
    /// Its name.
    #[must_use]
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its shape and size, in words that may change.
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

/// Why an allocation was not tracked.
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

/// The causes of an [`Error`].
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
    /// A live allocation has the name. This is seen only while someone listens.
    DuplicateName,
    /// The size, or the end address, does not fit a `usize`.
    Overflow,
    /// The number of strides does not fit the number of dimensions.
    Stride,
}

impl Error {
    /// The cause.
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
