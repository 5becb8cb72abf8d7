//! The receivers of each label's events.

use gpu_annotate_core::backends::receiver::Receiver;
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::fork::fork_generation;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::lock::Lock;
use gpu_annotate_core::sync::table::Table;
use gpu_annotate_types::level::Level;
use std::panic::RefUnwindSafe;

/// The receivers that the attached back ends have prepared for one label.
pub struct Receivers {
    pub label: &'static Label,
    /// The fork generation in which these were prepared. A forked child prepares its own.
    pub generation: u32,
    /// One receiver for each attached back end, in the same order.
    pub all: Box<[&'static dyn Receiver]>,
    /// Whether a pop waits for the device.
    pub waits: bool,
    /// The receiver for the fast path. It is set if there is exactly one, and pops do not wait for
    /// the device.
    pub only: Option<&'static dyn Receiver>,
    /// The receiver whose back end also wants a range for each whole call of a `per_poll` function.
    pub for_polled_calls: Option<&'static dyn Receiver>,
}

// Receivers do not panic, so none is ever observed in a half-updated state.
impl RefUnwindSafe for Receivers {}

/// Each label's receivers, indexed by the label's id.
static BY_LABEL: Table<Receivers> = Table::empty();

impl Receivers {
    /// Returns the label's receivers, and prepares them on first use. The thread must be inside the
    /// library.
    #[inline]
    pub fn of(runtime: &Runtime, label: &'static Label) -> &'static Self {
        Self::current(label).unwrap_or_else(|| Self::prepare(runtime, label))
    }

    #[inline]
    fn current(label: &Label) -> Option<&'static Self> {
        let receivers = BY_LABEL.get(label.id)?;
        (receivers.generation == fork_generation()).then_some(receivers)
    }

    #[cold]
    fn prepare(runtime: &Runtime, label: &'static Label) -> &'static Self {
        static PREPARING: Lock<()> = Lock::new(());
        PREPARING.with(|()| {
            if let Some(receivers) = Self::current(label) {
                return receivers;
            }
            let backends = runtime.backends.iter();
            let all: Box<[_]> = backends.map(|backend| backend.receiver(label)).collect();
            let mut backends = runtime.backends.iter();
            let wants_calls = backends.position(|backend| backend.records_polled_calls());
            let waits = label.constants.sync || runtime.settings.sync;
            let receivers = Box::leak(Box::new(Self {
                label,
                generation: fork_generation(),
                only: (all.len() == 1 && !waits).then(|| all[0]),
                for_polled_calls: wants_calls.map(|index| all[index]),
                waits,
                all,
            }));
            BY_LABEL.set(label.id, receivers);
            receivers
        })
    }
}

/// Returns whether the filter lets an event of the plain API through. Such events have no module.
pub fn is_shown(runtime: &Runtime, label: &Label, name: &str, level: Level) -> bool {
    let filter = &runtime.settings.filter;
    Some(level) <= filter.finest(label.domain.name.as_str(), "", name)
}
