//! Queries and their buffers, which encoders borrow in pages.

use wgpu::BufferUsages as Usage;

const LABEL: Option<&str> = Some("gpu-annotate");

/// An encoder's first page has this many queries, and each further one twice as many.
const SMALLEST_PAGE: u32 = 32;
const SIZES: usize = 6;

/// The pool never grows beyond these. Pages share them, since Metal allows a device only 32.
const MOST_SETS: usize = 24;

/// Some queries of a set, and room for their results.
pub struct Page {
    pub set: wgpu::QuerySet,
    pub first: u32,
    pub capacity: u32,
    pub used: u32,
    pub resolved: wgpu::Buffer,
    pub readable: wgpu::Buffer,
    size: usize,
}

impl Page {
    pub fn used_bytes(&self) -> u64 {
        u64::from(self.used * wgpu::QUERY_SIZE)
    }
}

#[derive(Default)]
pub struct Pool {
    free: [Vec<Page>; SIZES],
    sets: Vec<wgpu::QuerySet>,
    /// How many queries of the last set belong to no page yet.
    spare: u32,
}

impl Pool {
    /// For an encoder that has so many pages already. `None` if all are in use.
    pub fn lend(&mut self, device: &wgpu::Device, pages: usize) -> Option<Page> {
        let size = pages.min(SIZES - 1);
        let wanted = self.free[size].pop().or_else(|| self.make(device, size));
        wanted.or_else(|| self.free.iter_mut().find_map(Vec::pop))
    }

    pub fn take_back(&mut self, page: Page) {
        self.free[page.size].push(Page { used: 0, ..page });
    }

    fn make(&mut self, device: &wgpu::Device, size: usize) -> Option<Page> {
        let capacity = SMALLEST_PAGE << size;
        if self.spare < capacity {
            if self.sets.len() == MOST_SETS {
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
        })
    }
}
