//! The sums that are kept for one row.

use super::device_time::DeviceTime;
use super::durations::Durations;
use super::samples::Samples;
use super::tree::Step;

/// The sums of one row. Its parts are boxed, since a thread may have many rows and few have more
/// than one kind of event.
#[derive(Clone, Default)]
pub struct Tally {
    pub marks: u64,
    pub nested: Option<Box<NestedSums>>,
    pub rare: Option<Box<RareSums>>,
}

/// The sums of a row's push/pop ranges.
#[derive(Clone, Default)]
pub struct NestedSums {
    pub durations: Durations,
    pub self_time: u64,
    /// The time inside the row's ranges. Recursion counts once.
    pub total: u64,
    /// As `total`, for all origins of this name together. Only the key without an origin has it.
    pub name_total: u64,
    /// The step in the call tree that the row's last range took, which saves a lookup. It is not
    /// merged.
    pub last_step: Step,
}

#[derive(Clone, Debug, Default)]
pub struct RareSums {
    /// The durations of the row's start/end ranges.
    pub overlapping: Durations,
    pub samples: Samples,
    /// The device time of the work that its push/pop ranges launched.
    pub device: DeviceTime,
    /// Its start/end ranges are the calls of a `per_poll` function, and share that device time.
    pub is_polled: bool,
    /// The device time of all origins of this name. Only the key without an origin has it.
    pub name_device: DeviceTime,
    /// Whether some of the row's events may have been counted among the other names, for lack of
    /// room.
    pub is_incomplete: bool,
}

impl Tally {
    #[inline(always)]
    pub fn nested_mut(&mut self) -> &mut NestedSums {
        self.nested.get_or_insert_with(boxed_default)
    }

    #[inline(always)]
    pub fn rare_mut(&mut self) -> &mut RareSums {
        self.rare.get_or_insert_with(boxed_default)
    }

    pub fn has_nested(&self) -> bool {
        let nested = self.nested.as_ref();
        nested.is_some_and(|nested| nested.durations.calls() > 0)
    }

    pub fn has_events(&self) -> bool {
        let overlapping = self
            .rare
            .as_ref()
            .map_or(0, |rare| rare.overlapping.calls());
        self.has_nested() || self.marks > 0 || overlapping > 0
    }

    pub fn merge(&mut self, other: &Self) {
        self.marks += other.marks;
        if let Some(nested) = &other.nested {
            self.nested_mut().merge(nested);
        }
        if let Some(rare) = &other.rare {
            self.rare_mut().merge(rare);
        }
    }
}

#[cold]
#[inline(never)]
fn boxed_default<T: Default>() -> Box<T> {
    Box::default()
}

impl NestedSums {
    fn merge(&mut self, other: &Self) {
        self.durations.merge(&other.durations);
        self.self_time = self.self_time.saturating_add(other.self_time);
        self.total = self.total.saturating_add(other.total);
        self.name_total = self.name_total.saturating_add(other.name_total);
    }
}

impl RareSums {
    fn merge(&mut self, other: &Self) {
        self.overlapping.merge(&other.overlapping);
        self.samples.merge(&other.samples);
        self.device.add(other.device);
        self.is_polled |= other.is_polled;
        self.name_device.add(other.name_device);
        self.is_incomplete |= other.is_incomplete;
    }
}
