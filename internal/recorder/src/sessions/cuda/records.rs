//! The layout of CUDA's records. They hold numbers only; decoders look up the texts.

use super::names::KernelId;
use crate::records::record::{Kind, NewRecord, Record};
use gpu_annotate_core::stored_enum;
use gpu_annotate_sys::cupti::Function;
use gpu_annotate_trace::Expects;

/// Keeps CUPTI's ids of launches and streams apart from those of `Queue`.
pub const FROM_CUPTI: u64 = 1 << 63;

/// Returns the id under which a session knows the call with this correlation id.
#[inline(always)]
pub fn launch_id(correlation: u32) -> u64 {
    FROM_CUPTI | u64::from(correlation)
}

/// What is known about a call at its entry, in 32 bits: the function, two flags and the kernel.
#[derive(Clone, Copy)]
pub struct CallSignature(pub u32);

impl CallSignature {
    const IS_LAUNCH: u32 = 1 << Function::BITS;
    const NEEDS_WORK: u32 = 2 << Function::BITS;

    /// `expects` is `None` for a call that leads to no records.
    #[inline(always)]
    pub fn new(function: Function, expects: Option<Expects>, kernel: KernelId) -> Self {
        let flags = match expects {
            None => 0,
            Some(Expects::Any) => Self::IS_LAUNCH,
            Some(_) => Self::IS_LAUNCH | Self::NEEDS_WORK,
        };
        Self(function.to_bits() | flags | u32::from(kernel.0) << 16)
    }

    pub fn function(self) -> Function {
        Function::from_bits(self.0)
    }

    #[inline(always)]
    pub fn expects(self) -> Option<Expects> {
        match self.0 & (Self::IS_LAUNCH | Self::NEEDS_WORK) {
            0 => None,
            Self::IS_LAUNCH => Some(Expects::Any),
            _ => Some(Expects::OneOrMore),
        }
    }

    pub fn kernel(self) -> KernelId {
        KernelId((self.0 >> 16) as u16)
    }
}

stored_enum! {
    pub enum TaskKind {
        Kernel,
        Copy,
        Memset,
        /// A graph replay that was timed as a whole.
        Graph,
    }
}

/// What a work item was. It is flat and not an enum, so that it moves through a record unchanged.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Task {
    pub kind: TaskKind,
    /// A kernel's [`KernelId`], or a copy's direction.
    pub name: u16,
    /// A kernel's packed grid, or the bytes of a copy or a memset.
    pub size: u64,
    /// A kernel's packed block, or 1 for a copy of pageable memory.
    pub detail: u64,
}

impl Task {
    pub const GRAPH: Self = Self::new(TaskKind::Graph, 0, 0, 0);

    #[inline(always)]
    pub const fn new(kind: TaskKind, name: u16, size: u64, detail: u64) -> Self {
        Self {
            kind,
            name,
            size,
            detail,
        }
    }
}

/// Packs a grid or a block into a word. CUDA limits `y` and `z` to 65,535.
#[inline(always)]
pub fn pack_dimensions([x, y, z]: [i32; 3]) -> u64 {
    u64::from(x as u32) | u64::from(y as u16) << 32 | u64::from(z as u16) << 48
}

/// Formats a packed grid or block as `2x3x1`.
pub fn format_dimensions(packed: u64) -> String {
    let (x, y, z) = (packed as u32, (packed >> 32) as u16, packed >> 48);
    format!("{x}x{y}x{z}")
}

/// One work item that a device ran.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct CudaWork {
    pub task: Task,
    pub correlation: u32,
    pub device: u8,
    pub context: u32,
    pub stream: u32,
    /// The begin and the end on the clock of `os::monotonic_ns`, unless CUPTI gave no usable times.
    pub times: Option<(u64, u64)>,
    /// The executable graph, or 0.
    pub graph: u32,
    /// The graph node, or 0.
    pub node: u64,
}

impl CudaWork {
    /// Passes the work's record to `write`.
    #[inline(always)]
    pub fn encode(&self, write: impl FnOnce(&NewRecord<'_>)) {
        let Task {
            kind,
            name,
            size,
            detail,
        } = self.task;
        let small = kind as u32 | u32::from(self.device) << 8 | u32::from(name) << 16;
        let ids = pair(self.correlation, self.graph);
        let (begin, end) = self.times.unwrap_or_default();
        let queue = pair(self.stream, self.context);
        write(&NewRecord {
            more_words: &[queue, begin, end, size, detail, self.node],
            ..NewRecord::with_word(Kind::CudaWork, small, ids)
        });
    }

    #[inline(always)]
    pub fn decode(record: &Record<'_>) -> Option<Self> {
        let [ids, queue, begin, end, size, detail, node] = record.words()?;
        let kind = TaskKind::from_byte(record.small as u8)?;
        let task = Task::new(kind, (record.small >> 16) as u16, size, detail);
        Some(Self {
            task,
            correlation: ids as u32,
            device: (record.small >> 8) as u8,
            context: (queue >> 32) as u32,
            stream: queue as u32,
            times: (end != 0).then_some((begin, end)),
            graph: (ids >> 32) as u32,
            node,
        })
    }

    /// Returns the id under which a session knows the work's stream.
    #[inline(always)]
    pub fn queue_id(&self) -> u64 {
        FROM_CUPTI | pair(self.stream, self.context)
    }
}

#[inline(always)]
fn pair(low: u32, high: u32) -> u64 {
    u64::from(low) | u64::from(high) << 32
}

/// An allocation or a release of device memory.
pub struct CudaMemory {
    /// The [`launch_id`] of the call, or 0 if the call was not recorded.
    pub call: u64,
    /// The time on the clock of `os::monotonic_ns`.
    pub time: u64,
    pub device: u8,
    pub address: u64,
    pub bytes: u64,
    pub is_release: bool,
}

impl CudaMemory {
    /// Passes the operation's record to `write`.
    pub fn encode(&self, write: impl FnOnce(&NewRecord<'_>)) {
        let small = u32::from(self.is_release) | u32::from(self.device) << 8;
        write(&NewRecord {
            more_words: &[self.time, self.address, self.bytes],
            ..NewRecord::with_word(Kind::CudaMemory, small, self.call)
        });
    }

    pub fn decode(record: &Record<'_>) -> Option<Self> {
        let [call, time, address, bytes] = record.words()?;
        Some(Self {
            call,
            time,
            device: (record.small >> 8) as u8,
            address,
            bytes,
            is_release: record.small & 1 != 0,
        })
    }
}
