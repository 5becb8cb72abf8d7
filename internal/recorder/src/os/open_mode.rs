//! The ways in which the recorder opens files.

#[derive(Clone, Copy, PartialEq)]
pub enum OpenMode {
    Read,
    /// To read and write, as it is. It is made if need be.
    Update,
    /// To write to one that exists.
    Write,
    /// To write. It is an error if it exists.
    New,
    /// For a pipe, a device or a redirected output too. A named pipe without a reader is an error,
    /// not a wait.
    Append,
}
