//! Reads a buffer of activity records.

use super::abi;
use super::calls::Cupti;
use super::symbol::Symbol;
use std::ptr::null_mut;

/// Records that CUPTI has handed over.
pub struct Buffer<'a> {
    pub(super) cupti: &'a Cupti,
    pub(super) bytes: &'a [u8],
}

/// An activity record of a kind that we enable.
pub enum Record<'a> {
    /// A device ran something.
    Work(Work<'a>),
    /// CUDA allocated or released device or managed memory.
    Memory(Memory),
}

/// One work item that a device ran.
pub struct Work<'a> {
    /// What the device did.
    pub activity: Activity<'a>,
    /// When the work began on the clock of [`Cupti::now`], or 0 if CUPTI could not tell.
    pub start: u64,
    /// When the work ended on the same clock, or 0.
    pub end: u64,
    /// The device's ordinal.
    pub device: u32,
    /// CUPTI's id of the context.
    pub context: u32,
    /// CUPTI's id of the stream.
    pub stream: u32,
    /// The id of the call that launched the work. All work of one graph replay has the same.
    pub correlation: u32,
    /// The id of the executable graph, or 0 outside graphs.
    pub graph: u32,
    /// The id of the executable graph's node, or 0.
    pub node: u64,
}

/// The part of a [`Work`] that depends on its kind.
#[allow(missing_docs, reason = "the names are CUDA's")]
pub enum Activity<'a> {
    Kernel {
        symbol: Symbol<'a>,
        grid: [i32; 3],
        block: [i32; 3],
    },
    Copy {
        direction: u8,
        bytes: u64,
        is_pageable: bool,
    },
    Memset {
        bytes: u64,
    },
    /// A graph replay that was timed as a whole.
    Graph,
}

/// An allocation or a release.
pub struct Memory {
    /// When it happened, on the clock of [`Cupti::now`].
    pub time: u64,
    /// The device's ordinal.
    pub device: u32,
    /// The id of the call that caused it.
    pub correlation: u32,
    /// The allocation's address.
    pub address: u64,
    /// The allocation's size.
    pub bytes: u64,
    /// The memory was released, not allocated.
    pub is_release: bool,
}

impl Buffer<'_> {
    /// Visits each record. Returns false if CUPTI could not read to the buffer's end.
    #[inline]
    pub fn each_record(&self, mut visit: impl FnMut(Record<'_>)) -> bool {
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
            unsafe { read(position, &mut visit) };
        }
    }
}

/// Converts one record and passes it to `visit`, unless it is of a kind that we do not use. Each kind
/// has its own call of `visit`, in which the compiler knows the variant.
///
/// # Safety
/// A whole record of CUPTI's is at `position`, and stays there during the call.
#[inline(always)]
unsafe fn read(position: *const u8, visit: &mut impl FnMut(Record<'_>)) {
    /// CUPTI's structs share these fields' names, but not their offsets.
    macro_rules! work {
        ($raw:ident, $node:expr, $activity:expr) => {
            visit(Record::Work(Work {
                activity: $activity,
                start: $raw.start,
                end: $raw.end,
                device: $raw.device,
                context: $raw.context,
                stream: $raw.stream,
                correlation: $raw.correlation,
                graph: $raw.graph,
                node: $node,
            }))
        };
    }
    let copy = |direction, bytes, is_pageable| Activity::Copy {
        direction,
        bytes,
        is_pageable,
    };

    // SAFETY: every record starts with its kind, which says what struct it is. A kernel's name is
    // null or a string that CUPTI keeps.
    unsafe {
        match position.cast::<u32>().read_unaligned() {
            abi::KERNEL => {
                let raw = position.cast::<abi::Kernel>().read_unaligned();
                let kernel = Activity::Kernel {
                    symbol: Symbol::new(raw.name),
                    grid: [raw.grid_x, raw.grid_y, raw.grid_z],
                    block: [raw.block_x, raw.block_y, raw.block_z],
                };
                work!(raw, raw.node, kernel)
            }
            abi::COPY => {
                let raw = position.cast::<abi::Memcpy>().read_unaligned();
                let is_pageable = [raw.source, raw.target].contains(&abi::PAGEABLE_MEMORY);
                work!(raw, raw.node, copy(raw.direction, raw.bytes, is_pageable))
            }
            abi::PEER_COPY => {
                let raw = position.cast::<abi::PeerMemcpy>().read_unaligned();
                work!(raw, raw.node, copy(raw.direction, raw.bytes, false))
            }
            abi::MEMSET => {
                let raw = position.cast::<abi::Memset>().read_unaligned();
                work!(raw, raw.node, Activity::Memset { bytes: raw.bytes })
            }
            abi::WHOLE_GRAPH => {
                let raw = position.cast::<abi::WholeGraph>().read_unaligned();
                work!(raw, 0, Activity::Graph)
            }
            abi::MEMORY => {
                let raw = position.cast::<abi::Memory>().read_unaligned();
                let is_wanted = matches!(raw.memory_kind, abi::DEVICE_MEMORY | abi::MANAGED_MEMORY);
                if is_wanted {
                    visit(Record::Memory(Memory {
                        time: raw.time,
                        device: raw.device,
                        correlation: raw.correlation,
                        address: raw.address,
                        bytes: raw.bytes,
                        is_release: raw.operation == abi::RELEASE,
                    }));
                }
            }
            _ => {}
        }
    }
}
