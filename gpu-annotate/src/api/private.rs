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
    Range(range)
}

#[inline(always)]
pub fn record_on(range: &Range, arguments: impl FnOnce(&mut Args)) {
    record_fields(&range.0, arguments);
}

#[inline(always)]
pub fn stream_id(stream: &Stream) -> u64 {
    stream.0.id
}
