//! Lets a program receive annotations in a back end of its own, called a sink.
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

/// Installs the process's only sink. It runs beside the other back ends, unless `GPU_ANNOTATE=off`.
///
/// ```
/// struct Quiet;
/// impl gpu_annotate::sink::Sink for Quiet {}
///
/// assert!(gpu_annotate::sink::install(Quiet).is_ok());
/// ```
///
/// # Errors
/// Fails if a sink is already installed, or if the program has already made an annotation.
pub fn install(sink: impl Sink) -> Result<(), InstallError> {
    engine::install_sink(sink)?;
    #[cfg(feature = "tracing")]
    super::layer::refresh_interest();
    Ok(())
}
