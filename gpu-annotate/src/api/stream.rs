//! The registry of CUDA and HIP streams that annotations can refer to.

use crate::engine::{if_active, streams};
use core::hash::{Hash, Hasher};
use gpu_annotate_types::argument::{Address, Text};
use gpu_annotate_types::stream::{StreamKey, Vendor};

/// A CUDA or HIP stream. It has an id that is never reused, even if the vendor reuses its handle.
///
/// ```
/// use gpu_annotate::{Stream, mark, scope};
///
/// # let handle = 0x7000_usize;
/// let copies = Stream::cuda(handle).named("copies");
/// mark!("queued", stream = &copies);
/// copies.in_scope(|| {
///     scope!("upload"); // on that stream's track
/// });
/// copies.destroy(); // along with the real stream
/// ```
///
/// Streams are registered only while a back end is listening. Otherwise look-ups find nothing and
/// every id is 0. Either way, two streams are equal if their handles are.
#[derive(Clone, Copy)]
pub struct Stream(pub(crate) StreamKey);
opaque_debug!(Stream);

impl PartialEq for Stream {
    #[inline]
    fn eq(&self, other: &Self) -> bool {
        self.0.handle == other.0.handle
    }
}

impl Eq for Stream {}

impl Hash for Stream {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.handle.hash(state);
    }
}

impl Stream {
    /// The null stream, whose handle and id are 0.
    pub const NULL: Self = Self(StreamKey { handle: 0, id: 0 });
    /// `cudaStreamLegacy` or `hipStreamLegacy`, whose handle and id are 1.
    pub const LEGACY: Self = Self(StreamKey { handle: 1, id: 1 });
    /// `cudaStreamPerThread` or `hipStreamPerThread`, whose handle and id are 2.
    pub const PER_THREAD: Self = Self(StreamKey { handle: 2, id: 2 });

    /// Returns the stream for a live `CUstream` or `cudaStream_t`, registering it if it is new.
    #[inline]
    #[must_use]
    pub fn cuda(handle: impl Address) -> Self {
        Self(streams::create(Vendor::Cuda, handle.address()))
    }

    /// Returns the stream for a live `hipStream_t`, registering it if it is new.
    ///
    /// ```
    /// assert_eq!(gpu_annotate::Stream::hip(0_usize), gpu_annotate::Stream::NULL);
    /// ```
    #[inline]
    #[must_use]
    pub fn hip(handle: impl Address) -> Self {
        Self(streams::create(Vendor::Hip, handle.address()))
    }

    /// Names the stream for the profiler and the recorder, with a string or `format_args!`.
    #[inline]
    pub fn named<K>(self, name: impl Text<K>) -> Self {
        if_active(name, |name| streams::set_name(self.0, name));
        self
    }

    /// Looks up the registered stream that has this vendor handle.
    ///
    /// ```
    /// assert!(gpu_annotate::Stream::from_handle(0x1234_usize).is_none());
    /// ```
    #[inline]
    #[must_use]
    pub fn from_handle(handle: impl Address) -> Option<Self> {
        streams::from_handle(handle.address()).map(Self)
    }

    /// Looks up the registered stream that has this id.
    ///
    /// ```
    /// use gpu_annotate::Stream;
    ///
    /// let stream = Stream::cuda(0x7000_usize);
    /// assert_eq!(Stream::from_id(stream.id()).is_some(), gpu_annotate::is_active());
    /// ```
    #[inline]
    #[must_use]
    pub fn from_id(id: u64) -> Option<Self> {
        streams::from_id(id).map(Self)
    }

    /// Returns the stream of the innermost [`Stream::in_scope`] call on this thread.
    ///
    /// ```
    /// assert!(gpu_annotate::Stream::current().is_none());
    /// ```
    #[inline]
    #[must_use]
    pub fn current() -> Option<Self> {
        streams::current().map(Self)
    }

    /// Returns the stream's id, by which annotations refer to it.
    #[inline]
    #[must_use]
    pub fn id(&self) -> u64 {
        streams::id(self.0)
    }

    /// Returns the vendor's handle of the stream, or `None` if the stream is not registered.
    ///
    /// ```
    /// let handle = gpu_annotate::Stream::cuda(0x7000_usize).handle();
    /// assert_eq!(handle, gpu_annotate::is_active().then_some(0x7000));
    /// ```
    #[inline]
    #[must_use]
    pub fn handle(&self) -> Option<usize> {
        streams::handle(self.0)
    }

    /// Runs `work` with this stream as the default for the thread's annotations. It does not affect
    /// where kernels run.
    #[inline]
    pub fn in_scope<R>(&self, work: impl FnOnce() -> R) -> R {
        streams::in_scope(self.0, work)
    }

    /// Unregisters the stream, so that its handle gets a new id next time. The constants remain.
    #[inline]
    pub fn destroy(self) {
        streams::destroy(self.0);
    }
}
