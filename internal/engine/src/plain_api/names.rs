//! Names, counters and domains that are created at run time.

use super::event_builder::EventBuilder;
use crate::dispatch::hold::Hold;
use crate::dispatch::receivers::{Receivers, is_shown};
use crate::entry::{with_runtime, with_runtime_and_text};
use crate::start_up::is_active;
use gpu_annotate_core::labels::domain::DomainEntry;
use gpu_annotate_core::labels::label::Label;
use gpu_annotate_core::pause::RecordingState;
use gpu_annotate_core::text::{CleanStr, CleanString};
use gpu_annotate_core::thread;
use gpu_annotate_types::argument::Text;
use gpu_annotate_types::level::Level;
use gpu_annotate_types::value::Value;
use std::fmt::Arguments;

/// Calls `take` with the text if a back end is attached. Otherwise returns the default value.
#[inline]
pub fn if_active<K, R: Default>(text: impl Text<K>, take: impl FnOnce(Arguments<'_>) -> R) -> R {
    if is_active() {
        text.with(take)
    } else {
        R::default()
    }
}

/// A registered name or a counter. It is empty if no back end is attached.
#[derive(Clone, Copy, Default)]
pub struct Registered(Option<&'static Label>);

impl Registered {
    pub fn register(name: Arguments<'_>) -> Self {
        Self(with_runtime_and_text(name, |_, name| {
            Label::shared(DomainEntry::unnamed(), name.get(), CleanStr::EMPTY)
        }))
    }

    /// Moves a counter into a domain, which makes that domain permanent.
    #[inline]
    pub fn in_domain(self, domain: &HeldDomain) -> Self {
        let (Some(label), Some(hold)) = (self.0, &domain.0) else {
            return Self(None);
        };
        hold.domain().make_permanent();
        Self(with_runtime(|_| label.in_domain(hold.domain())))
    }

    #[inline]
    pub fn with_unit(self, unit: &str) -> Self {
        let Some(label) = self.0 else { return self };
        Self(with_runtime(|_| {
            Label::shared(label.domain, label.text, CleanString::of(unit).get())
        }))
    }

    #[inline]
    pub fn builder(self) -> EventBuilder {
        self.0.map(EventBuilder::of_label).unwrap_or_default()
    }

    #[inline]
    pub fn sample(self, value: Value<'static>) {
        #[inline(never)]
        fn send(label: &'static Label, value: Value<'static>) {
            if RecordingState::of_sites() != RecordingState::Recording {
                return;
            }
            with_runtime(|runtime| {
                if is_shown(runtime, label, label.text.as_str(), Level::Info) {
                    Receivers::of(runtime, label).sample(&thread::current(), &value);
                }
            });
        }
        if let Some(label) = self.0 {
            send(label, value);
        }
    }
}

/// A reference to a domain. It is empty if no back end is attached.
#[derive(Clone, Default)]
pub struct HeldDomain(Option<Hold>);

impl HeldDomain {
    pub fn create(name: Arguments<'_>) -> Self {
        Self(with_runtime_and_text(name, |runtime, name| {
            let hold = Hold::by_name(name.get());
            for backend in &runtime.backends {
                // This query makes the profiler create the domain now.
                backend.wants(hold.domain());
            }
            hold
        }))
    }

    pub fn permanent(name: Arguments<'_>) -> Self {
        // The name is a plain string, so formatting it inside the library runs no user code.
        Self(with_runtime(|_| {
            Hold::another(DomainEntry::permanent(CleanString::new(name).get()))
        }))
    }
}

impl EventBuilder {
    #[inline]
    pub fn set_domain(&mut self, domain: &HeldDomain) {
        if let Some(hold) = &domain.0 {
            self.move_to(hold);
        }
    }
}
