//! A host's log of observations, kept in a memory-mapped file. Writing needs no descriptor, lock or
//! allocation, so it works in child processes and whatever the script has done to the process.

use std::fmt;
use std::fs::File;
use std::io::Write;
use std::os::fd::AsRawFd;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU8, AtomicU64, Ordering::Relaxed};

/// The layout of the file that `HOST_REPORT` names. The test creates it zero-filled, and reads it.
#[repr(C)]
struct Report {
    witnesses: AtomicU64,
    length: AtomicU64,
    text: [AtomicU8; 1 << 16],
}

static REPORT: OnceLock<&Report> = OnceLock::new();

/// Maps the report file. Without `HOST_REPORT` or a free descriptor, nothing is reported.
pub fn open() {
    let path = std::env::var_os("HOST_REPORT").unwrap_or_default();
    let Ok(file) = File::options().read(true).write(true).open(path) else {
        return;
    };
    let size = size_of::<Report>();
    assert!(file.metadata().unwrap().len() >= size as u64);
    let access = libc::PROT_READ | libc::PROT_WRITE;
    let anywhere = std::ptr::null_mut();
    // SAFETY: the file is long enough, any bytes are a valid report, and it is never unmapped.
    let report = unsafe {
        let address = libc::mmap(
            anywhere,
            size,
            access,
            libc::MAP_SHARED,
            file.as_raw_fd(),
            0,
        );
        assert_ne!(address, libc::MAP_FAILED);
        &*address.cast::<Report>()
    };
    REPORT.get_or_init(|| report);
}

/// Appends a line to the report.
pub fn note(line: fmt::Arguments<'_>) {
    let Some(report) = REPORT.get() else { return };
    let mut buffer = std::io::Cursor::new([0; 1024]);
    writeln!(buffer, "{line}").unwrap();
    let bytes = &buffer.get_ref()[..buffer.position() as usize];
    let start = report.length.fetch_add(bytes.len() as u64, Relaxed);
    for (slot, byte) in report.text.iter().skip(start as usize).zip(bytes) {
        slot.store(*byte, Relaxed);
    }
}

/// Counts one `witness` mark, which a complete trace must contain.
pub(crate) fn count_witness() {
    if let Some(report) = REPORT.get() {
        report.witnesses.fetch_add(1, Relaxed);
    }
}
