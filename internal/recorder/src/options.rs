//! The recorder's options, derived from the settings.

use crate::file::OutputSetting;
use crate::records::clock::Source;
use gpu_annotate_core::message::say;
use gpu_annotate_core::settings::Settings;
use gpu_annotate_core::sync::slot::Slot;

/// The ring's size, unless `GPU_ANNOTATE_LIMIT` gives one.
const RING_BYTES: u64 = 64 << 20;
/// A ring below this size gets a warning, since its size was most likely meant in another unit.
const TINY_RING_BYTES: u64 = 4000;

pub struct Options {
    pub settings: &'static Settings,
    pub source: Source,
    pub place: OutputSetting,
    /// Whether the whole run is recorded, and not captures alone.
    pub records_run: bool,
    /// Whether the whole run is written to a file.
    pub writes_run: bool,
    /// Whether CUDA is recorded through CUPTI.
    pub records_kernels: bool,
    pub ring_bytes: Option<u64>,
    pub file_limit: Option<u64>,
}

static ATTACHED: Slot<Options> = Slot::empty();

impl Options {
    /// Derives the options at the first call, and returns them.
    pub fn attach(settings: &'static Settings) -> &'static Self {
        ATTACHED.get_or_set(|| Box::leak(Box::new(Self::new(settings))))
    }

    /// Returns the options, or `None` if the recorder is not attached.
    pub fn attached() -> Option<&'static Self> {
        ATTACHED.get()
    }

    fn new(settings: &'static Settings) -> Self {
        let request = settings.request;
        if request.standby && request.trace {
            say(format_args!(
                "GPU_ANNOTATE has both `standby` and `trace`, so only captures are recorded; remove `standby` to record the whole run"
            ));
        }
        let is_tiny = |bytes: &u64| request.ring && *bytes < TINY_RING_BYTES;
        if let Some(bytes) = settings.limit.filter(is_tiny) {
            say(format_args!(
                "GPU_ANNOTATE_LIMIT is {bytes} bytes, so the ring holds few events or none; give it a unit, as in 64M"
            ));
        }
        let wants_figures = request.summary || request.tree;
        let has_kernels_alone = request.kernels && !request.ring;
        let records_run = !request.standby && (request.trace || wants_figures || has_kernels_alone);
        let writes_run = records_run && request.trace;
        Self {
            settings,
            source: Source::best(),
            place: OutputSetting::new(settings.output.as_deref()),
            records_run,
            writes_run,
            records_kernels: cfg!(feature = "cupti") && request.kernels,
            ring_bytes: request.ring.then(|| settings.limit.unwrap_or(RING_BYTES)),
            // A limit that was meant for the ring does not apply to a capture's file.
            file_limit: settings.limit.filter(|_| writes_run || !request.ring),
        }
    }

    /// Returns whether events are wanted outside captures too.
    pub fn is_continuous(&self) -> bool {
        self.records_run || self.ring_bytes.is_some()
    }
}
