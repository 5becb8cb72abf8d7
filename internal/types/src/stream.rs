//! CUDA and HIP streams.

/// What the public `Stream` holds.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct StreamKey {
    pub handle: usize,
    /// 0 while nobody listens.
    pub id: u64,
}

/// Whose stream it is.
#[derive(Clone, Copy, PartialEq)]
#[doc(hidden)]
pub enum Vendor {
    Cuda,
    Hip,
}

/// What happened to a stream or an allocation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// It entered the registry.
    Create,
    /// A stream got a name.
    Name,
    /// A stream became this thread's current one.
    Enter,
    /// That scope ended.
    Exit,
    /// It left the registry.
    Destroy,
}
