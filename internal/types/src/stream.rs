//! Types that identify CUDA and HIP streams, and their changes of state.

/// The handle and id inside the public `Stream` type.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct StreamKey {
    pub handle: usize,
    /// The stream's unique id, or 0 while no back end is listening.
    pub id: u64,
}

/// The vendor whose API created a stream.
#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Vendor {
    Cuda,
    Hip,
}

/// A change in the state of a stream or an allocation, as reported to a sink.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// The stream or allocation was registered.
    Create,
    /// The stream was given a name.
    Name,
    /// The stream became this thread's current stream, through `Stream::in_scope`.
    Enter,
    /// The stream's `Stream::in_scope` call ended.
    Exit,
    /// The stream or allocation was removed from the registry.
    Destroy,
}
