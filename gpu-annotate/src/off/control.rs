//! The off build's functions for querying and controlling back ends, which do nothing.

use core::fmt::{self, Arguments, Formatter};
use gpu_annotate_types::argument::Text;
use gpu_annotate_types::device::VendorObject;
use gpu_annotate_types::vendor_error::VendorError;

pub const ENABLED: bool = false;

nothing! {
    fn is_active() -> bool = false;
    fn is_attached(_: &str) -> bool = false;
    fn describe_settings(_: &mut Formatter<'_>) -> fmt::Result = Ok(());
    fn set_paused(_: bool) -> Result<(), VendorError> = Ok(());
    fn flush();
    fn pop();
    fn name_thread(_: Arguments<'_>);
    fn name_object(_: VendorObject, _: Arguments<'_>);
}

pub fn describe_backend(_: &str, f: &mut Formatter<'_>) -> fmt::Result {
    f.write_str("compiled out by `off-in-release`")
}

#[inline(always)]
pub fn if_active<K, R: Default>(_: impl Text<K>, _: impl FnOnce(Arguments<'_>) -> R) -> R {
    R::default()
}

/// Leaks the sink instead of dropping it, because an on build never drops it either.
#[cfg(feature = "sink")]
pub fn install_sink(
    sink: impl gpu_annotate_types::sink::Sink,
) -> Result<(), gpu_annotate_types::sink::InstallError> {
    core::mem::forget(sink);
    Ok(())
}
