//! Captures, none of which can start.

use gpu_annotate_types::capture::{CaptureError, Cause};
use gpu_annotate_types::summary::{self, Summary};

/// Any path. An off build has no `std`, so it cannot ask for `AsRef<Path>` as an on build does.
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
