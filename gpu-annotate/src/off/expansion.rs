//! The functions that macro expansions use in an off build, to type-check arguments in dead code.

use super::args::Args;
use super::plain::OpenRange;
use gpu_annotate_types::meta::{Meta, NotSend};

pub struct Scope(NotSend);
pub const SCOPE: Scope = Scope(core::marker::PhantomData);

#[inline(always)]
pub fn check(_: impl Fn() -> Meta, _: impl FnOnce(&mut Args)) -> bool {
    false
}

#[inline(always)]
pub fn check_record(_: impl FnOnce()) -> bool {
    false
}

#[inline(always)]
pub fn record_fields(_: &OpenRange, _: impl FnOnce(&mut Args)) {}

#[inline(always)]
pub fn never() -> ! {
    loop {
        core::hint::spin_loop();
    }
}
