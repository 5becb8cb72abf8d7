//! Records device time from timestamps that the program reads itself.

use crate::engine::if_active;
use crate::engine::queues::{DeviceQueue, SubmittedWork};
use gpu_annotate_types::argument::Text;

/// A device queue, whose work the recorder shows on a track and charges to ranges. It works with
/// any API that provides timestamps, such as Vulkan, OpenCL, or CUDA and HIP events. For wgpu, use
/// the crate `gpu-annotate-wgpu`, which is built on it.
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

/// A work item submitted to a [`Queue`]. Dropping it without `finish` counts it as never finished.
///
/// ```
/// let work = gpu_annotate::Queue::new("gpu 0").submit("blur");
/// std::thread::spawn(move || work.finish(100, 250)).join().unwrap();
/// ```
#[must_use = "work counts as never finished unless `finish` is called"]
pub struct Work(SubmittedWork);

opaque_debug!(Queue, Work);

impl Queue {
    /// Creates a queue whose track is named by a string or `format_args!`.
    #[inline]
    #[must_use]
    pub fn new<K>(name: impl Text<K>) -> Self {
        Self(if_active(name, DeviceQueue::new))
    }

    /// Returns whether work submitted now will be recorded, so that its timestamps are worth
    /// reading. That is false during a pause, in standby, and when only a vendor's profiler is
    /// listening.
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

    /// Reports that the device's clock reads `device_now` at this moment. One call aligns it with
    /// the host's, and three or more correct for drift. With none, work is placed by an estimate.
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

    /// Registers a work item, named by a string or `format_args!`, and charges it to this thread's
    /// open push/pop ranges. Call it before handing the work to the device.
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
    /// Reports that the device has only now received work that was encoded earlier. Up to this
    /// call, `gpu-annotate report --idle` blames the device's idle time on this thread's ranges.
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

    /// Reports when the work ran, on the device's clock. Call it from any thread, in any order.
    /// Impossible times, such as zeros, a reversed pair or an end in the future, are counted as
    /// invalid and left out.
    #[inline]
    pub fn finish(self, begin: u64, end: u64) {
        self.0.finish(begin, end);
    }
}
