//! A program's own objects.

/// The object that a `Resource` names, by its address or handle.
///
/// ```
/// use gpu_annotate::resource::{Identifier, Resource};
///
/// let _named = Resource::new(Identifier::Handle(3), &gpu_annotate::Event::new("socket"));
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Identifier {
    /// Any address.
    Pointer(usize),
    /// Any handle, such as a file descriptor.
    Handle(u64),
    /// The system's id of a thread.
    Thread(u64),
    /// A `pthread_t`.
    Pthread(u64),
    /// A `pthread_mutex_t`.
    Mutex(usize),
    /// A `pthread_cond_t`.
    Condition(usize),
    /// A `pthread_rwlock_t`.
    RwLock(usize),
    /// A `pthread_barrier_t`.
    Barrier(usize),
    /// A `pthread_spinlock_t`.
    Spinlock(usize),
    /// A `pthread_once_t`.
    Once(usize),
    /// A `CUdevice`.
    CudaDevice(u32),
    /// A `CUcontext`.
    CudaContext(usize),
    /// A `CUstream` or `cudaStream_t`.
    CudaStream(usize),
    /// A `CUevent` or `cudaEvent_t`.
    CudaEvent(usize),
}

/// A step in the use of a `SyncObject`.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Step {
    Acquire,
    Failure,
    Success,
    Release,
}
