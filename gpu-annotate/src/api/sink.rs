//! The program's own back end.
//!
//! ```
//! use gpu_annotate::sink::{self, Annotation, Sink};
//!
//! struct Printer;
//!
//! impl Sink for Printer {
//!     fn mark(&self, mark: &Annotation<'_>) {
//!         println!("{} {:?}", mark.name, mark.fields);
//!     }
//! }
//!
//! sink::install(Printer)?;
//! gpu_annotate::mark!("ready", fields(port = 8080));
//! # Ok::<(), sink::InstallError>(())
//! ```

pub use gpu_annotate_types::sink::{Annotation, InstallError, Sample, Sink, StreamInfo, Value};
pub use gpu_annotate_types::stream::Change;

use crate::engine;

/// Installs the process's one sink. It runs beside the other back ends, unless `GPU_ANNOTATE=off`.
///
/// ```
/// struct Quiet;
/// impl gpu_annotate::sink::Sink for Quiet {}
///
/// assert!(gpu_annotate::sink::install(Quiet).is_ok());
/// ```
///
/// # Errors
/// If there is one already, or if anything was annotated before.
pub fn install(sink: impl Sink) -> Result<(), InstallError> {
    engine::install_sink(sink)?;
    #[cfg(feature = "tracing")]
    super::layer::ask_again();
    Ok(())
}
