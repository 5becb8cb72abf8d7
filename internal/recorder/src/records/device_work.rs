//! Work that a device was given, and what became of it.

use gpu_annotate_types::value::Value;

/// Work is about to be given to a device, under the ranges that are open on this thread.
#[derive(Clone, Copy)]
pub struct Submission<'a> {
    /// Never 0, and no other has it.
    pub id: u64,
    /// Empty if only the work will tell.
    pub name: &'a str,
    /// Whether exactly one [`DeviceWork`] should follow, and not any number as after a launch.
    pub expects_one: bool,
}

#[derive(Clone, Copy, Default, PartialEq)]
pub enum WorkKind {
    #[default]
    Kernel,
    Copy,
    Memset,
}

#[derive(Clone, Copy, Default)]
pub struct DeviceWork<'a> {
    /// Its submission's id, or 0 if it has none.
    pub id: u64,
    /// Tells the queues of a process apart.
    pub queue: u64,
    pub queue_title: &'a str,
    pub name: &'a str,
    pub kind: WorkKind,
    /// Nanoseconds on the clock of `os::monotonic_ns`.
    pub begin: u64,
    pub end: u64,
    /// The offset between the device's clock and the host's was guessed.
    pub is_estimate: bool,
    /// The device gave no usable times.
    pub is_invalid: bool,
    pub fields: &'a [(&'a str, Value<'a>)],
}
