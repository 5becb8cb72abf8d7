//! Describes a tensor's shape, and computes its size in bytes.

use super::allocation::{Error, ErrorKind, error};
use core::fmt;

/// The type of a tensor's elements.
///
/// ```
/// use gpu_annotate::memory::{Element, Tensor};
///
/// assert_eq!(Tensor::new(Element::new("e2m1", 4), &[3]).bytes(), Ok(2));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Element {
    name: &'static str,
    bits: u32,
}

macro_rules! elements {
    ($($constant:ident $name:literal $bits:literal,)*) => {$(
        #[doc = concat!("`", $name, "`, ", $bits, " bits.")]
        pub const $constant: Self = Self::new($name, $bits);
    )*};
}

impl Element {
    /// Defines an element type by its name and width. Elements smaller than a byte are packed.
    #[inline]
    #[must_use]
    pub const fn new(name: &'static str, bits: u32) -> Self {
        Self { name, bits }
    }

    elements! {
        E4M3 "e4m3" 8, E5M2 "e5m2" 8, F16 "f16" 16, BF16 "bf16" 16, TF32 "tf32" 32, F32 "f32" 32, F64 "f64" 64,
        I4 "i4" 4, I8 "i8" 8, I16 "i16" 16, I32 "i32" 32, I64 "i64" 64,
        U4 "u4" 4, U8 "u8" 8, U16 "u16" 16, U32 "u32" 32, U64 "u64" 64,
    }
}

/// The order of a tensor's elements in memory.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layout {
    /// The last dimension is contiguous.
    #[default]
    RowMajor,
    /// The first dimension is contiguous.
    ColumnMajor,
}

/// A tensor's shape. By default it is packed and row-major, with a batch count of one.
///
/// ```
/// use gpu_annotate::memory::{Element, Layout, Tensor};
///
/// let padded = Tensor::new(Element::F32, &[100, 8]).layout(Layout::ColumnMajor).stride(&[128]).batch(2);
/// assert_eq!(padded.bytes(), Ok(128 * 8 * 4 * 2));
/// assert_eq!(padded.to_string(), "f32[100, 8] column-major, stride [128], batch 2");
///
/// let metadata = Tensor::new(Element::U16, &[128, 4]).sparse_metadata_of(Element::F16);
/// assert_eq!(metadata.to_string(), "u16[128, 4] row-major, metadata of sparse f16");
/// ```
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Tensor<'a> {
    element: Element,
    extent: &'a [usize],
    layout: Layout,
    stride: &'a [usize],
    batch: usize,
    sparse: Option<Element>,
}

impl<'a> Tensor<'a> {
    /// Describes a tensor with this element type, where `extent` is the length of each dimension.
    #[inline]
    pub const fn new(element: Element, extent: &'a [usize]) -> Self {
        Self {
            element,
            extent,
            layout: Layout::RowMajor,
            stride: &[],
            batch: 1,
            sparse: None,
        }
    }

    /// Sets whether the tensor is row-major or column-major.
    #[inline]
    pub const fn layout(self, layout: Layout) -> Self {
        Self { layout, ..self }
    }

    /// Sets the strides, in elements. Give one for each dimension, or omit that of the contiguous
    /// dimension, as with a matrix's leading dimension.
    #[inline]
    pub const fn stride(self, stride: &'a [usize]) -> Self {
        Self { stride, ..self }
    }

    /// Sets the batch count: how many tensors of this shape follow each other in memory.
    #[inline]
    pub const fn batch(self, batch: usize) -> Self {
        Self { batch, ..self }
    }

    /// Marks this tensor as the metadata of a structured-sparse tensor with this element type.
    #[inline]
    pub const fn sparse_metadata_of(self, element: Element) -> Self {
        Self {
            sparse: Some(element),
            ..self
        }
    }

    /// Returns the tensor's size in bytes, including the padding that its strides imply.
    ///
    /// # Errors
    /// Fails if the size overflows, or the number of strides does not match the dimensions.
    #[inline]
    pub fn bytes(&self) -> Result<usize, Error> {
        if !self.stride.is_empty()
            && !matches!(
                self.extent.len().checked_sub(self.stride.len()),
                Some(0 | 1)
            )
        {
            return Err(error(ErrorKind::Stride));
        }
        let bits = self.elements().and_then(|n| {
            n.checked_mul(self.batch as u128)?
                .checked_mul(self.element.bits.into())
        });
        bits.and_then(|bits| bits.div_ceil(8).try_into().ok())
            .ok_or(error(ErrorKind::Overflow))
    }

    #[inline]
    fn elements(&self) -> Option<u128> {
        if self.extent.contains(&0) {
            return Some(0);
        }
        if self.stride.is_empty() {
            return self.extent.iter().try_fold(1u128, |product, length| {
                product.checked_mul(*length as u128)
            });
        }
        let implied = self.extent.len() - self.stride.len();
        let (before, after) = if self.layout == Layout::ColumnMajor {
            (implied, 0)
        } else {
            (0, implied)
        };
        let strides = [1][..before].iter().chain(self.stride).chain(&[1][..after]);
        let (mut reach, mut padded) = (1u128, 0);
        for (length, stride) in self.extent.iter().zip(strides) {
            reach = reach.checked_add((*length as u128 - 1) * *stride as u128)?;
            // The stride of a dimension of length one is never used, and may be anything.
            padded = padded.max(if *length > 1 {
                *length as u128 * *stride as u128
            } else {
                0
            });
        }
        Some(reach.max(padded))
    }
}

impl fmt::Display for Tensor<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let layout = if self.layout == Layout::RowMajor {
            "row-major"
        } else {
            "column-major"
        };
        write!(f, "{}{:?} {layout}", self.element.name, self.extent)?;
        if !self.stride.is_empty() {
            write!(f, ", stride {:?}", self.stride)?;
        }
        if self.batch != 1 {
            write!(f, ", batch {}", self.batch)?;
        }
        self.sparse.map_or(Ok(()), |element| {
            write!(f, ", metadata of sparse {}", element.name)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sizes() {
        let f32s = |extent| Tensor::new(Element::F32, extent);
        assert_eq!(f32s(&[]).bytes(), Ok(4));
        assert_eq!(f32s(&[3, 5]).stride(&[8]).bytes(), Ok(96));
        assert_eq!(f32s(&[3, 5]).stride(&[8, 1]).bytes(), Ok(96));
        assert_eq!(f32s(&[3, 5]).stride(&[0, 1]).bytes(), Ok(20));
        assert_eq!(f32s(&[1, 5]).stride(&[999, 1]).bytes(), Ok(20));
        assert_eq!(
            f32s(&[usize::MAX, usize::MAX, usize::MAX, 0]).bytes(),
            Ok(0)
        );
        assert_eq!(
            f32s(&[2]).batch(usize::MAX).bytes(),
            Err(error(ErrorKind::Overflow))
        );
        assert_eq!(
            f32s(&[usize::MAX; 3]).stride(&[usize::MAX; 3]).bytes(),
            Err(error(ErrorKind::Overflow))
        );
        assert_eq!(
            f32s(&[2, 2, 2]).stride(&[4]).bytes(),
            Err(error(ErrorKind::Stride))
        );
    }
}
