//! State that only a few ranges need: late fields from `record!`, or a special way to end.

use gpu_annotate_core::events::values::{Role, ValueBuffer, Values};
use gpu_annotate_types::value::Value;
use std::sync::{Arc, Mutex};

/// What an `OpenRange` does when it is dropped.
#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    /// End the start/end range.
    End,
    /// Wait for the device, unless the stream with this id is capturing a graph, and then end.
    WaitAndEnd(Option<u64>),
    /// Pop the range. This is for a push/pop range that has a handle.
    Pop,
    /// Do nothing. The handle only collects late fields for the push/pop ranges that share them.
    Nothing,
}

/// A range's late fields, and the way in which it ends.
pub struct Extras {
    pub ending: Ending,
    late_fields: Mutex<ValueBuffer>,
}

impl Extras {
    pub fn new(ending: Ending) -> Arc<Self> {
        let late_fields = Mutex::default();
        Arc::new(Self {
            ending,
            late_fields,
        })
    }

    /// Adds late fields. Each replaces an earlier field with the same key.
    pub fn record(&self, new: Values<'_>) {
        let Ok(mut fields) = self.late_fields.lock() else {
            return;
        };
        let earlier = fields.values().keyed();
        let kept = earlier.filter(|(key, _)| new.keyed().all(|(other, _)| other != *key));
        let mut merged = ValueBuffer::default();
        for (key, value) in kept.chain(new.keyed()) {
            merged.add(Role::Key, Value::Str(key.as_str()));
            merged.add(Role::KeyedField, value);
        }
        *fields = merged;
    }

    /// Calls `end` with the late fields, or with `None` if there are none.
    pub fn with_late_fields<R>(
        extras: Option<&Self>,
        end: impl FnOnce(Option<Values<'_>>) -> R,
    ) -> R {
        // Nothing records on a range that is ending, so the lock can only be held by a thread that
        // was lost in a fork.
        let fields = extras.and_then(|extras| extras.late_fields.try_lock().ok());
        let values = fields.as_deref().map(ValueBuffer::values);
        end(values.filter(|values| !values.is_empty()))
    }
}
