//! The interface through which queues and CUPTI report device work. The calling thread must be
//! inside the library, and hold no lock that decoding takes.

use crate::options::Options;
use crate::receiver;
use crate::records::record::{Kind, NewRecord};
use crate::sessions::device::{self, SubmissionText, WorkText};
use gpu_annotate_core::pause::RecordingState;
use gpu_annotate_trace::{DeviceWork, Expects};

#[derive(Clone, Copy)]
pub struct WorkRecorder(&'static Options);

impl WorkRecorder {
    /// Returns the recorder, or `None` if it is not attached.
    pub fn attached() -> Option<Self> {
        Options::attached().map(Self)
    }

    /// Returns whether launches are being recorded, which they are not in a pause or in standby.
    #[inline]
    pub fn is_recording() -> bool {
        RecordingState::of_recorder() == RecordingState::Recording
    }

    /// Records a submission under this thread's open ranges, and returns false in a pause or in
    /// standby. `id` must be unique, and not 0.
    #[inline(always)]
    pub fn submit(&self, id: u64, expects: Expects, text: &SubmissionText) -> bool {
        let is_taken = Self::is_recording();
        if is_taken {
            receiver::write(self.0, &device::encode_submission(id, expects, text));
        }
        is_taken
    }

    /// Records that the device has just received the work of this submission.
    pub fn launched(&self, id: u64) {
        receiver::write(self.0, &device::encode_launched(id));
    }

    /// Records that the work of this submission will never be reported.
    pub fn abandon(&self, id: u64) {
        receiver::write(self.0, &NewRecord::with_word(Kind::Abandon, 0, id));
    }

    /// Records finished work, whose times are on the clock of `os::monotonic_ns`. Its name, queue
    /// title and fields come from `text`.
    #[inline(always)]
    pub fn device_work(&self, work: &DeviceWork<'_>, text: &WorkText) {
        device::encode_work(
            work,
            text,
            #[inline(always)]
            |record| self.write(record),
        );
    }

    /// Writes a record into this thread's ring, unless the recorder is in standby.
    #[inline(always)]
    pub fn write(&self, record: &NewRecord<'_>) {
        receiver::write(self.0, record);
    }
}

#[cfg(feature = "cupti")]
impl WorkRecorder {
    /// Counts work items that were lost.
    pub fn lose(&self, count: u64, cause: &str) {
        self.write_with_text(Kind::Lost, count, cause);
    }

    /// Stores a sentence for the report.
    pub fn note(&self, sentence: &str) {
        self.write_with_text(Kind::Note, 0, sentence);
    }

    fn write_with_text(&self, kind: Kind, word: u64, text: &str) {
        use gpu_annotate_core::events::values::{Role, ValueBuffer};
        let mut buffer = ValueBuffer::default();
        buffer.add(Role::Name, gpu_annotate_trace::Value::Str(text));
        self.write(&NewRecord {
            values: buffer.values(),
            ..NewRecord::with_word(kind, 0, word)
        });
    }
}
