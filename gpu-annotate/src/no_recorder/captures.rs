//! The capture functions of a build without the recorder, in which starting a capture always fails.

use gpu_annotate_types::capture::{CaptureError, Cause};
use gpu_annotate_types::summary::{self, Summary};

/// Accepts any type as a path, because an off build has no `std` and so no `AsRef<Path>`.
pub trait AsPath<K> {}

impl<T> AsPath<()> for T {}

pub struct Started;

impl Started {
    nothing! { fn finish(self) -> Result<Summary, CaptureError> = Err(Cause::NotCompiled.error()); }
}

nothing! {
    fn summary() -> Summary = summary::empty();
    fn standby() -> Result<(), CaptureError> = Ok(());
    fn start<K>(_: impl AsPath<K>) -> Result<Started, CaptureError> = Err(Cause::NotCompiled.error());
    fn start_measuring() -> Result<Started, CaptureError> = Err(Cause::NotCompiled.error());
    fn snapshot<K>(_: impl AsPath<K>) -> Result<(), CaptureError> = Err(Cause::NotCompiled.error());
}
