//! What expansions call. None of it is public interface.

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
    // An idle range that `record!` borrows is then one store, and no copy.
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

/// The variable of the option `handle`. Off it has no size, so that no future grows.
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
