//! The modes in which the recorder opens files.

#[derive(Clone, Copy, PartialEq)]
pub enum OpenMode {
    Read,
    /// Opens for reading and writing without truncating, and creates the file if it is missing.
    Update,
    /// Opens an existing file for writing.
    Write,
    /// Creates a file for writing, and fails if it exists.
    New,
    /// Opens a pipe, a device or a redirected output for appending. A named pipe with no reader
    /// gives an error instead of blocking.
    Append,
}
