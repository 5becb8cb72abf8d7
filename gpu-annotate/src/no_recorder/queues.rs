//! The device queues of a build without the recorder, which record nothing.

use core::fmt::Arguments;
use gpu_annotate_types::argument::Text;

#[derive(Clone, Default)]
pub struct DeviceQueue(());

#[derive(Default)]
pub struct SubmittedWork(());

impl DeviceQueue {
    nothing! {
        fn new(_: Arguments<'_>) -> Self = Self(());
        fn is_recorded(&self) -> bool = false;
        fn calibrate(&self, _: u64);
    }

    #[inline]
    pub fn submit<K>(&self, _: impl Text<K>) -> SubmittedWork {
        SubmittedWork(())
    }
}

impl SubmittedWork {
    nothing! {
        fn launched(&self);
        fn finish(self, _: u64, _: u64);
    }
}
