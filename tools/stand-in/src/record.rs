//! Activity records as bytes, and where each kind keeps its fields.

use crate::settings::RELEASE;
use std::ffi::CStr;

pub const COPY: u32 = 1;
pub const MEMSET: u32 = 2;
pub const KERNEL: u32 = 10;
pub const OVERHEAD: u32 = 17;
pub const PEER_COPY: u32 = 22;
pub const SYNCHRONIZATION: u32 = 38;
pub const MEMORY: u32 = 49;
pub const WHOLE_GRAPH: u32 = 51;

const KERNEL_GRID: usize = 52;
const KERNEL_NAME: usize = 104;
const COPY_DIRECTION: usize = 4;
const TRANSFER_BYTES: usize = 8;

/// A 32-bit field that several kinds of record have.
#[derive(Clone, Copy)]
pub enum Id {
    Correlation,
    Device,
    Context,
    Stream,
    Graph,
}

/// The byte offsets of one kind's fields, of which 0 means that it has no such field.
struct Layout {
    /// The record's size in releases 11, 12 and 13.
    sizes: [usize; 3],
    start_and_end: [usize; 2],
    /// The offsets in the order of [`Id`].
    ids: [usize; 5],
    node: usize,
    pointers: &'static [usize],
}

#[rustfmt::skip]
fn layout(kind: u32) -> Option<Layout> {
    let (sizes, start_and_end, ids, node, pointers): (_, _, _, _, &[usize]) = match kind {
        COPY            => ([ 88,  96,  96], [16, 24], [44, 32, 36, 40,  72],  64, &[56]),
        MEMSET          => ([ 88,  88,  88], [16, 24], [44, 32, 36, 40,  72],  64, &[56]),
        KERNEL          => ([200, 208, 216], [16, 24], [92, 40, 44, 48, 156], 144, &[104, 112, 160]),
        OVERHEAD        => ([ 40,  56,  56], [24, 32], [40,  0,  0,  0,   0],   0, &[48]),
        PEER_COPY       => ([ 96,  96,  96], [16, 24], [60, 32, 36, 40,  80],  72, &[64]),
        SYNCHRONIZATION => ([ 40,  56,  56], [ 8, 16], [24,  0, 28, 32,   0],   0, &[]),
        MEMORY          => ([120, 128, 128], [32, 32], [12, 52, 56, 60,   0],   0, &[64, 120]),
        WHOLE_GRAPH     => ([ 48,  56,  56], [ 8, 16], [ 4, 24, 32, 36,  28],   0, &[40]),
        _ => return None,
    };
    Some(Layout { sizes, start_and_end, ids, node, pointers })
}

/// Returns the size of a record of this kind in the release that the stand-in imitates.
pub fn size_of_kind(kind: u32) -> Option<usize> {
    Some(layout(kind)?.sizes[*RELEASE as usize - 11])
}

#[derive(Clone)]
pub struct Record {
    /// The record in the layout of release 13.
    bytes: Vec<u8>,
    /// When the activity is complete. A record that has lost its times still has this one.
    pub finishes_at: u64,
}

impl Record {
    pub fn new(kind: u32) -> Self {
        Self::from_bytes(kind.to_ne_bytes().into()).unwrap()
    }

    /// Takes a record of another process, and clears its pointers. Returns `None` for an unknown kind.
    pub fn from_bytes(mut bytes: Vec<u8>) -> Option<Self> {
        let layout = layout(u32::from_ne_bytes(*bytes.first_chunk()?))?;
        bytes.resize(layout.sizes[2], 0);
        for pointer in layout.pointers {
            bytes[*pointer..][..8].fill(0);
        }
        let mut record = Self {
            bytes,
            finishes_at: 0,
        };
        record.finishes_at = record.times().1;
        Some(record)
    }

    /// Returns the bytes that the imitated release would write.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes[..size_of_kind(self.kind()).unwrap()]
    }

    pub fn kind(&self) -> u32 {
        u32::from_ne_bytes(self.read(0))
    }

    /// Whether the record describes work that ran on a device.
    pub fn is_work(&self) -> bool {
        [COPY, MEMSET, KERNEL, PEER_COPY, WHOLE_GRAPH].contains(&self.kind())
    }

    pub fn id(&self, id: Id) -> u32 {
        match self.layout().ids[id as usize] {
            0 => 0,
            offset => u32::from_ne_bytes(self.read(offset)),
        }
    }

    pub fn set_id(&mut self, id: Id, value: u32) {
        if let offset @ 1.. = self.layout().ids[id as usize] {
            self.write(offset, &value.to_ne_bytes());
        }
    }

    pub fn node(&self) -> u64 {
        match self.layout().node {
            0 => 0,
            offset => u64::from_ne_bytes(self.read(offset)),
        }
    }

    pub fn set_node(&mut self, node: u64) {
        self.write(self.layout().node, &node.to_ne_bytes());
    }

    /// Returns the start and the end, which are 0 if CUPTI has lost them.
    pub fn times(&self) -> (u64, u64) {
        let offsets = self.layout().start_and_end;
        offsets.map(|at| u64::from_ne_bytes(self.read(at))).into()
    }

    /// Changes the times that a client reads, and leaves `finishes_at` as it is.
    pub fn set_times(&mut self, start: u64, end: u64) {
        let [start_offset, end_offset] = self.layout().start_and_end;
        self.write(start_offset, &start.to_ne_bytes());
        self.write(end_offset, &end.to_ne_bytes());
    }

    /// Moves the record in time. Lost times stay lost, and what never finishes still never does.
    pub fn retime(&mut self, map: impl Fn(u64) -> u64) {
        let map = |time| match time {
            0 | u64::MAX => time,
            _ => map(time),
        };
        let (start, end) = self.times();
        self.set_times(map(start), map(end));
        self.finishes_at = map(self.finishes_at);
    }

    pub fn set_kernel_name(&mut self, name: &'static CStr) {
        self.write(KERNEL_NAME, &(name.as_ptr() as u64).to_ne_bytes());
    }

    /// Returns a kernel's three grid dimensions and three block dimensions.
    pub fn dimensions(&self) -> [u32; 6] {
        std::array::from_fn(|axis| u32::from_ne_bytes(self.read(KERNEL_GRID + 4 * axis)))
    }

    pub fn set_dimensions(&mut self, dimensions: [u32; 6]) {
        self.write(KERNEL_GRID, dimensions.map(u32::to_ne_bytes).as_flattened());
    }

    pub fn transferred_bytes(&self) -> u64 {
        u64::from_ne_bytes(self.read(TRANSFER_BYTES))
    }

    pub fn set_transfer(&mut self, direction: u8, bytes: u64) {
        self.write(COPY_DIRECTION, &[direction]);
        self.write(TRANSFER_BYTES, &bytes.to_ne_bytes());
    }

    fn layout(&self) -> Layout {
        layout(self.kind()).unwrap()
    }

    fn read<const SIZE: usize>(&self, offset: usize) -> [u8; SIZE] {
        *self.bytes[offset..].first_chunk().unwrap()
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.bytes[offset..][..bytes.len()].copy_from_slice(bytes);
    }
}

/// One replay of a graph, in both forms that CUPTI can report.
#[derive(Clone)]
pub struct GraphReplay {
    pub whole: Record,
    pub nodes: Vec<Record>,
}

impl GraphReplay {
    /// Derives the whole-graph record, which spans the nodes. There must be at least one.
    pub fn of_nodes(nodes: Vec<Record>) -> Self {
        let mut whole = Record::new(WHOLE_GRAPH);
        whole.copy_ids_of(&nodes[0]);
        let times = || nodes.iter().map(Record::times);
        match times().map(|(start, _)| start).min().unwrap() {
            0 => {}
            start => whole.set_times(start, times().map(|(_, end)| end).max().unwrap()),
        }
        whole.finishes_at = nodes.iter().map(|node| node.finishes_at).max().unwrap();
        Self { whole, nodes }
    }

    pub fn records_mut(&mut self) -> impl Iterator<Item = &mut Record> {
        self.nodes.iter_mut().chain([&mut self.whole])
    }
}

impl Record {
    pub fn copy_ids_of(&mut self, other: &Self) {
        use Id::*;
        for id in [Correlation, Device, Context, Stream, Graph] {
            self.set_id(id, other.id(id));
        }
    }
}
