//! Device time from timestamps that the program reads itself.

use crate::engine::if_active;
use crate::engine::queues::{DeviceQueue, SubmittedWork};
use gpu_annotate_types::argument::Text;

/// One queue of a device, whose work the recorder puts on a track and charges to ranges. It serves
/// any interface that gives timestamps: Vulkan, OpenCL, or CUDA's and HIP's events. For wgpu, the
/// crate `gpu-annotate-wgpu` does it all.
///
/// Times are nanoseconds on the device's own clock, which may start anywhere. Clones share a track.
///
/// ```
/// use gpu_annotate::{Queue, scope};
///
/// let queue = Queue::new("gpu 0");
/// let work = {
///     scope!("forward");
///     queue.submit("gemm") // and then give the device that work
/// };
/// // Later, once the device has written its timestamps:
/// work.finish(7_000, 9_500); // "forward" has 2.5 µs of device time
/// ```
#[derive(Clone)]
pub struct Queue(DeviceQueue);

/// Work that was submitted to a [`Queue`]. If it is dropped, it counts as never finished.
///
/// ```
/// let work = gpu_annotate::Queue::new("gpu 0").submit("blur");
/// std::thread::spawn(move || work.finish(100, 250)).join().unwrap();
/// ```
#[must_use = "work counts as never finished unless `finish` is called"]
pub struct Work(SubmittedWork);

opaque_debug!(Queue, Work);

impl Queue {
    /// Takes the track's name: a string or `format_args!`.
    #[inline]
    #[must_use]
    pub fn new<K>(name: impl Text<K>) -> Self {
        Self(if_active(name, DeviceQueue::new))
    }

    /// Whether work that is submitted now is recorded, so that its timestamps are worth their cost.
    /// It is false in a pause, in standby, and under a vendor's profiler alone.
    ///
    /// ```
    /// let queue = gpu_annotate::Queue::new("gpu 0");
    /// let work = queue.is_recorded().then(|| queue.submit("gemm"));
    /// // Ask the device for timestamps only if there is `work` to finish.
    /// ```
    #[inline]
    #[must_use]
    pub fn is_recorded(&self) -> bool {
        self.0.is_recorded()
    }

    /// Says that the device's clock has just shown `device_now`. One call lines the clocks up, and
    /// three or more correct their drift. With none, work's place on the timeline is an estimate.
    ///
    /// ```
    /// # let read_device_clock = || 0;
    /// let queue = gpu_annotate::Queue::new("gpu 0");
    /// if queue.is_recorded() {
    ///     queue.calibrate(read_device_clock());
    /// }
    /// ```
    #[inline]
    pub fn calibrate(&self, device_now: u64) {
        self.0.calibrate(device_now);
    }

    /// Announces work, which is charged to the push/pop ranges that are open on this thread. Call it
    /// before the device gets the work. It takes a string or `format_args!`.
    #[inline]
    pub fn submit<K>(&self, name: impl Text<K>) -> Work {
        if self.0.is_recorded() {
            Work(self.0.submit(name))
        } else {
            Work(SubmittedWork::default())
        }
    }
}

impl Work {
    /// Says that the device has got the work only now, as when it was encoded earlier. Until then,
    /// `gpu-annotate report --idle` holds an idle device against this thread's ranges.
    ///
    /// ```
    /// let work = gpu_annotate::Queue::new("gpu 0").submit("blur"); // and encode it
    /// // Later, on any thread, hand the encoded commands to the device. Then:
    /// work.launched();
    /// # work.finish(100, 250);
    /// ```
    #[inline]
    pub fn launched(&self) {
        self.0.launched();
    }

    /// Reports when the work ran, on the device's clock; from any thread, and in any order. Times
    /// that cannot be true, such as zeros, a reversed pair or an end in the future, are counted
    /// and left out.
    #[inline]
    pub fn finish(self, begin: u64, end: u64) {
        self.0.finish(begin, end);
    }
}
