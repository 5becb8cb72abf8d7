//! The items that macro expansions call. None of them is part of the public API.

#![allow(missing_docs)]

use super::range::Range;
use super::stream::Stream;
use crate::engine::OpenRange;

pub use crate::__gpu_annotate_choose as choose;
pub use crate::engine::Args;
pub use crate::engine::expansion::*;
pub use gpu_annotate_macros::{__inherited_range, counter, mark, range, record, scope, start};
pub use gpu_annotate_types::level::Level;
pub use gpu_annotate_types::meta::Meta;

pub const NO_RANGE: Range = Range(OpenRange::NONE);

#[inline(always)]
pub fn public_range(range: OpenRange) -> Range {
    // With this branch, an idle range that `record!` borrows costs one store instead of a copy.
    if range.exists() {
        Range(range)
    } else {
        Range::default()
    }
}

#[inline(always)]
pub fn record_on(range: &Range, arguments: impl FnOnce(&mut Args)) {
    record_fields(&range.0, arguments);
}

#[inline(always)]
pub fn stream_id(stream: &Stream) -> u64 {
    stream.0.id
}

/// The type of the variable that `handle =` declares. Zero-sized when off, so futures do not grow.
#[derive(Clone, Copy)]
pub struct Handle<'a>(choose!({ &'a Range } { core::marker::PhantomData<&'a Range> }));

#[inline(always)]
pub fn handle(_range: &Range) -> Handle<'_> {
    Handle(choose!({ _range } { core::marker::PhantomData }))
}

impl core::ops::Deref for Handle<'_> {
    type Target = Range;

    #[inline(always)]
    fn deref(&self) -> &Range {
        choose!({ self.0 } { &NO_RANGE })
    }
}
