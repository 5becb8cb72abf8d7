//! Identifiers for the objects that a program can name in a profiler.

/// The address or handle of the object that a `Resource` names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Identifier {
    /// The address of any object.
    Pointer(usize),
    /// Any handle, such as a file descriptor.
    Handle(u64),
    /// The operating system's id of a thread.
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

/// A step in acquiring or releasing a `SyncObject`.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub enum Step {
    Acquire,
    Failure,
    Success,
    Release,
}
