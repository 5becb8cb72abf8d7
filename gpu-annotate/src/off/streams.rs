//! The off build's registry of streams, which always stays empty.

use core::fmt::Arguments;
use gpu_annotate_types::stream::{StreamKey, Vendor};

#[inline(always)]
pub fn create(_: Vendor, handle: usize) -> StreamKey {
    StreamKey { handle, id: 0 }
}

#[inline(always)]
pub fn in_scope<R>(_: StreamKey, work: impl FnOnce() -> R) -> R {
    work()
}

nothing! {
    fn from_handle(_: usize) -> Option<StreamKey> = None;
    fn from_id(_: u64) -> Option<StreamKey> = None;
    fn current() -> Option<StreamKey> = None;
    fn id(_: StreamKey) -> u64 = 0;
    fn handle(_: StreamKey) -> Option<usize> = None;
    fn set_name(_: StreamKey, _: Arguments<'_>);
    fn destroy(_: StreamKey);
}
