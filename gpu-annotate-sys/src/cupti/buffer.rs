//! Reading a buffer of activity records.

use super::{Cupti, abi};
use std::ffi::{CStr, c_char};
use std::ptr::null_mut;

/// Records that CUPTI has handed over.
pub struct Buffer<'a> {
    pub(super) cupti: &'a Cupti,
    pub(super) bytes: &'a [u8],
}

/// One piece of work that a device ran.
pub struct Record<'a> {
    /// What it was.
    pub activity: Activity<'a>,
    /// On the clock of [`Cupti::now`], or 0 if CUPTI could not tell.
    pub start: u64,
    /// As `start`.
    pub end: u64,
    /// The device's number.
    pub device: u32,
    /// CUPTI's id of the context.
    pub context: u32,
    /// CUPTI's id of the stream.
    pub stream: u32,
    /// The id of the call that launched it, which all the work of a graph shares.
    pub correlation: u32,
}

/// The part of a [`Record`] that depends on its kind.
#[allow(missing_docs, reason = "the names are CUDA's")]
pub enum Activity<'a> {
    Kernel {
        symbol: &'a CStr,
        grid: [i32; 3],
        block: [i32; 3],
    },
    Copy {
        direction: u8,
        bytes: u64,
    },
    Memset {
        bytes: u64,
    },
}

impl Buffer<'_> {
    /// Visits the kernels, copies and memsets. False if CUPTI could not read to the buffer's end.
    pub fn each_record(&self, mut visit: impl FnMut(&Record<'_>)) -> bool {
        let mut position = null_mut();
        loop {
            // SAFETY: only CUPTI knows how long its records are. It gets its own buffer back, with
            // the position that it gave last, and only reads.
            let code = unsafe {
                (self.cupti.next_record)(
                    self.bytes.as_ptr().cast_mut(),
                    self.bytes.len(),
                    &mut position,
                )
            };
            if code != 0 {
                return code == abi::NO_MORE_RECORDS;
            }
            // SAFETY: CUPTI has just given this position as that of a whole record.
            if let Some(record) = unsafe { read(position) } {
                visit(&record);
            }
        }
    }
}

/// # Safety
/// A whole record of CUPTI's is at `position`, and stays there for `'a`.
unsafe fn read<'a>(position: *const u8) -> Option<Record<'a>> {
    /// The structs share these fields' names, but not their offsets.
    macro_rules! record {
        ($raw:ident, $activity:expr) => {
            Some(Record {
                activity: $activity,
                start: $raw.start,
                end: $raw.end,
                device: $raw.device,
                context: $raw.context,
                stream: $raw.stream,
                correlation: $raw.correlation,
            })
        };
    }
    let copy = |direction, bytes| Activity::Copy { direction, bytes };

    // SAFETY: every record starts with its kind, which says what struct it is.
    unsafe {
        match position.cast::<u32>().read_unaligned() {
            abi::KERNEL => {
                let raw = position.cast::<abi::Kernel>().read_unaligned();
                let kernel = Activity::Kernel {
                    symbol: symbol(raw.name),
                    grid: [raw.grid_x, raw.grid_y, raw.grid_z],
                    block: [raw.block_x, raw.block_y, raw.block_z],
                };
                record!(raw, kernel)
            }
            abi::COPY => {
                let raw = position.cast::<abi::Memcpy>().read_unaligned();
                record!(raw, copy(raw.direction, raw.bytes))
            }
            abi::PEER_COPY => {
                let raw = position.cast::<abi::PeerMemcpy>().read_unaligned();
                record!(raw, copy(raw.direction, raw.bytes))
            }
            abi::MEMSET => {
                let raw = position.cast::<abi::Memset>().read_unaligned();
                record!(raw, Activity::Memset { bytes: raw.bytes })
            }
            _ => None,
        }
    }
}

/// # Safety
/// `name` is null, or a C string that lasts for `'a`.
unsafe fn symbol<'a>(name: *const c_char) -> &'a CStr {
    if name.is_null() {
        return c"";
    }
    // SAFETY: the caller vouches for it.
    unsafe { CStr::from_ptr(name) }
}
