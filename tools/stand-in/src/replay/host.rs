//! The interface between the stand-in and the replay program, which includes this file too.

use std::ffi::c_char;

#[repr(C)]
#[derive(Clone, Copy, PartialEq)]
pub enum Annotation {
    Push,
    Pop,
    Start,
    End,
    NameStream,
    /// Starts a capture into the file that the name gives.
    StartCapture,
    FinishCapture,
    /// Writes the ring to the file that the name gives.
    Snapshot,
}

/// What the replay program, which links the real library, does for the player.
#[repr(C)]
pub struct Host {
    /// Makes an annotation with a name, and a range's id or a stream's handle. The name is a C string.
    pub annotate: unsafe extern "C" fn(Annotation, *const c_char, u64),
    /// Reads the process's wall clock.
    pub now: extern "C" fn() -> u64,
    /// Keeps all of the process's clocks from passing this wall-clock time.
    pub limit_clocks: extern "C" fn(u64),
    /// Lets the clocks run on from their limit.
    pub release_clocks: extern "C" fn(),
}
