//! A pool of timestamp queries and their result buffers, which encoders borrow in pages.

use wgpu::BufferUsages as Usage;

const LABEL: Option<&str> = Some("gpu-annotate");

/// An encoder's first page has this many queries, and each further one twice as many.
const SMALLEST_PAGE: u32 = 32;
const SIZES: usize = 6;

/// Maximum number of query sets. Pages share sets, since Metal allows a device only 32.
const MAX_SETS: usize = 24;

/// A run of queries in one set, with the buffers for their results.
pub struct Page {
    pub set: wgpu::QuerySet,
    pub first: u32,
    pub capacity: u32,
    pub used: u32,
    pub resolved: wgpu::Buffer,
    pub readable: wgpu::Buffer,
    size: usize,
    /// The value that each query had when it was last read.
    last_ticks: Vec<u64>,
}

impl Page {
    pub fn used_bytes(&self) -> u64 {
        u64::from(self.used * wgpu::QUERY_SIZE)
    }

    /// Passes the ticks of each used query to `take`, and unmaps the results. It passes nothing if
    /// they could not be mapped, as on a lost device.
    ///
    /// Metal never resets a query, so one that was not written again keeps an earlier frame's time.
    /// Such a repeated value is passed as 0, which makes the recorder count the work as invalid.
    pub fn read(&mut self, mut take: impl FnMut(u64)) {
        let Ok(bytes) = self.readable.get_mapped_range(..self.used_bytes()) else {
            return;
        };
        for (result, last) in bytes
            .chunks_exact(size_of::<u64>())
            .zip(&mut self.last_ticks)
        {
            let ticks = result.try_into().map_or(0, u64::from_le_bytes);
            let is_stale = std::mem::replace(last, ticks) == ticks;
            take(if is_stale { 0 } else { ticks });
        }
        drop(bytes);
        self.readable.unmap();
    }
}

#[derive(Default)]
pub struct Pool {
    free: [Vec<Page>; SIZES],
    sets: Vec<wgpu::QuerySet>,
    /// The number of queries in the last set that belong to no page yet.
    spare: u32,
}

impl Pool {
    /// Returns a page for an encoder that already has `pages` of them, or `None` if all are in use.
    pub fn acquire(&mut self, device: &wgpu::Device, pages: usize) -> Option<Page> {
        let size = pages.min(SIZES - 1);
        let wanted = self.free[size].pop().or_else(|| self.make(device, size));
        wanted.or_else(|| self.free.iter_mut().find_map(Vec::pop))
    }

    pub fn release(&mut self, page: Page) {
        self.free[page.size].push(Page { used: 0, ..page });
    }

    fn make(&mut self, device: &wgpu::Device, size: usize) -> Option<Page> {
        let capacity = SMALLEST_PAGE << size;
        if self.spare < capacity {
            if self.sets.len() == MAX_SETS {
                return None;
            }
            // wgpu looks at each query of a set for every render pass, so sets start small.
            let doubled = SMALLEST_PAGE << self.sets.len();
            self.spare = doubled.clamp(capacity, wgpu::QUERY_SET_MAX_QUERIES);
            self.sets
                .push(device.create_query_set(&wgpu::QuerySetDescriptor {
                    label: LABEL,
                    ty: wgpu::QueryType::Timestamp,
                    count: self.spare,
                }));
        }
        self.spare -= capacity;
        let buffer = |usage| {
            device.create_buffer(&wgpu::BufferDescriptor {
                label: LABEL,
                size: (capacity * wgpu::QUERY_SIZE).into(),
                usage,
                mapped_at_creation: false,
            })
        };
        Some(Page {
            set: self.sets.last()?.clone(),
            first: self.spare,
            capacity,
            used: 0,
            resolved: buffer(Usage::QUERY_RESOLVE | Usage::COPY_SRC),
            readable: buffer(Usage::COPY_DST | Usage::MAP_READ),
            size,
            last_ticks: vec![0; capacity as usize],
        })
    }
}
