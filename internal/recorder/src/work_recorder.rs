//! Where queues and CUPTI report device work. It is called on a thread that is inside the library
//! and holds none of its locks.

use crate::options::Options;
use crate::receiver;
use crate::records::device_work::{DeviceWork, Submission};
use crate::records::record::{Kind, NewRecord};
use crate::sessions::device;
use gpu_annotate_core::events::values::{Role, ValueBuffer};
use gpu_annotate_core::pause::RecordingState;
use gpu_annotate_types::value::Value;

#[derive(Clone, Copy)]
pub struct WorkRecorder(&'static Options);

impl WorkRecorder {
    /// `None` unless the recorder listens.
    pub fn attached() -> Option<Self> {
        Options::attached().map(Self)
    }

    /// Says whether it was taken, which it is not in a pause or in standby.
    pub fn submit(&self, submission: Submission<'_>) -> bool {
        let is_taken = RecordingState::of_recorder() == RecordingState::Recording;
        if is_taken {
            let Submission {
                id,
                name,
                expects_one,
            } = submission;
            self.write_named(Kind::Submit, expects_one.into(), id, name);
        }
        is_taken
    }

    /// The work of this submission will never be reported.
    pub fn abandon(&self, id: u64) {
        receiver::write(self.0, &NewRecord::with_word(Kind::Abandon, 0, id));
    }

    pub fn device_work(&self, work: &DeviceWork<'_>) {
        receiver::write(self.0, &device::encode(work, &mut ValueBuffer::default()));
    }

    /// So many pieces of device work were lost.
    #[cfg(feature = "cupti")]
    pub fn lose(&self, count: u64, cause: &str) {
        self.write_named(Kind::Lost, 0, count, cause);
    }

    /// A record with one word of its own and a text.
    fn write_named(&self, kind: Kind, small: u32, word: u64, name: &str) {
        let mut buffer = ValueBuffer::default();
        if !name.is_empty() {
            buffer.add(Role::Name, Value::Str(name));
        }
        let record = NewRecord {
            values: buffer.values(),
            ..NewRecord::with_word(kind, small, word)
        };
        receiver::write(self.0, &record);
    }
}
