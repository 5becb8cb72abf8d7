//! Named resources and synchronisation objects.

use super::event_builder::EventBuilder;
use crate::dispatch::hold::Hold;
use gpu_annotate_core::backends::backend::Watched;
use gpu_annotate_core::events::evaluated::Evaluated;
use gpu_annotate_core::thread::ReentryGuard;
use gpu_annotate_types::resource::{Identifier, Step};
use std::sync::Arc;

/// A named resource or synchronisation object. It is empty if no back end tracks such objects.
#[derive(Clone, Default)]
pub struct WatchedObject(Option<Arc<TrackedObject>>);

struct TrackedObject {
    /// This is `None` only during the drop.
    watched: Option<Box<dyn Watched>>,
    _domain: Hold,
}

impl Drop for TrackedObject {
    fn drop(&mut self) {
        let _inside = ReentryGuard::enter();
        self.watched = None;
    }
}

/// A synchronisation object's current state, such as "acquiring" or "held".
pub struct Stage {
    object: WatchedObject,
    /// The step to report if this is dropped without an explicit next step.
    on_drop: Step,
}

impl EventBuilder {
    /// Creates a named resource, or a synchronisation object if there is no identifier.
    #[inline]
    pub fn object(&self, identifier: Option<Identifier>) -> WatchedObject {
        let known = self.if_shown(|runtime, label, buffer| {
            let event = Evaluated::without_stream(label, buffer.values());
            let mut backends = runtime.backends.iter();
            let watched = backends.find_map(|backend| backend.watch(identifier, &event))?;
            Some(Arc::new(TrackedObject {
                watched: Some(watched),
                _domain: Hold::another(label.domain),
            }))
        });
        WatchedObject(known.flatten())
    }
}

impl WatchedObject {
    #[inline]
    fn report(&self, step: Step) {
        if let Some(watched) = self.0.as_ref().and_then(|known| known.watched.as_ref()) {
            let _inside = ReentryGuard::enter();
            watched.step(step);
        }
    }

    #[inline]
    pub fn step(&self, now: Step, on_drop: Step) -> Stage {
        self.report(now);
        Stage {
            object: self.clone(),
            on_drop,
        }
    }
}

impl Stage {
    #[inline]
    pub fn step(mut self, now: Step, on_drop: Step) -> Self {
        self.object.report(now);
        self.on_drop = on_drop;
        self
    }
}

impl Drop for Stage {
    #[inline]
    fn drop(&mut self) {
        self.object.report(self.on_drop);
    }
}
