//! The latest launches, sorted by id.
//!
//! CUDA's ids rise with time, and work is reported in almost the order of its launches. So adding a
//! launch is an append, and a lookup mostly finds its launch right after the previous one. That is
//! several times cheaper than a hash map.

use super::origin::Origin;

/// The log keeps at least this many launches, and about twice as many at most.
pub const GENERATION: usize = 1 << 17;

#[derive(Clone, Copy)]
pub struct Launch {
    pub id: u64,
    pub began: u64,
    /// When the last of its work ended, or 0 while it has none.
    pub work_end: u64,
    /// The index of its [`Origin`] among those that were added with it.
    pub origin: u32,
    /// The index of the device that ran its work.
    pub device: u16,
    /// Whether work must follow, and none has been reported yet.
    pub is_awaited: bool,
}

#[derive(Clone, Default)]
struct Generation {
    launches: Vec<Launch>,
    origins: Vec<Origin>,
    /// The index of the launch that was found last.
    cursor: usize,
}

impl Generation {
    #[inline(always)]
    fn find(&mut self, id: u64) -> Option<(&mut Launch, &Origin)> {
        let has_id = |index: usize| self.launches.get(index).is_some_and(|it| it.id == id);
        if has_id(self.cursor + 1) {
            self.cursor += 1;
        } else if !has_id(self.cursor) {
            self.cursor = self.search(id)?;
        }
        let launch = &mut self.launches[self.cursor];
        let origin = &self.origins[launch.origin as usize];
        Some((launch, origin))
    }

    #[inline(never)]
    fn search(&self, id: u64) -> Option<usize> {
        let ids = self.launches.first()?.id..=self.launches.last()?.id;
        if !ids.contains(&id) {
            return None;
        }
        // Allocations lie between the launches of kernels.
        let mut next = self.launches.iter().enumerate().skip(self.cursor).take(6);
        let near = next
            .find(|(_, launch)| launch.id == id)
            .map(|(index, _)| index);
        near.or_else(|| self.launches.binary_search_by_key(&id, |it| it.id).ok())
    }
}

#[derive(Clone, Default)]
pub struct LaunchLog {
    newer: Generation,
    older: Generation,
}

impl LaunchLog {
    /// Whether [`age`](Self::age) should be called before more is added.
    pub fn is_full(&self) -> bool {
        self.newer.launches.len() >= GENERATION
    }

    /// Forgets the older half, and returns how many of its launches still awaited their work.
    pub fn age(&mut self) -> usize {
        let forgotten = self
            .older
            .launches
            .iter()
            .filter(|it| it.is_awaited)
            .count();
        self.older.launches.clear();
        self.older.origins.clear();
        self.older.cursor = 0;
        std::mem::swap(&mut self.older, &mut self.newer);
        forgotten
    }

    /// Adds one thread's launches and the origins that they refer to.
    pub fn add(&mut self, launches: &[Launch], origins: impl Iterator<Item = Origin>) {
        let Generation {
            launches: all,
            origins: all_origins,
            ..
        } = &mut self.newer;
        if all.capacity() == 0 && !launches.is_empty() {
            // Pages that are never written cost nothing, and growing would copy the log again and again.
            all.reserve(GENERATION);
        }
        let (known, first_origin) = (all.len(), all_origins.len() as u32);
        all_origins.extend(origins);
        all.extend(launches.iter().map(|launch| Launch {
            origin: launch.origin + first_origin,
            ..*launch
        }));
        if !all[known.saturating_sub(1)..].is_sorted_by_key(|it| it.id) {
            // Other threads have launched meanwhile, so only the end of the log is out of order.
            let lowest = launches.iter().map(|it| it.id).min().unwrap_or(0);
            let sorted = all[..known].partition_point(|it| it.id < lowest);
            all[sorted..].sort_by_key(|it| it.id);
        }
    }

    #[inline(always)]
    pub fn find(&mut self, id: u64) -> Option<(&mut Launch, &Origin)> {
        match self.newer.find(id) {
            None => self.older.find(id),
            found => found,
        }
    }

    /// All launches, roughly in the order of time.
    pub fn iter(&self) -> impl Iterator<Item = &Launch> {
        self.older.launches.iter().chain(&self.newer.launches)
    }

    /// When the launch began that is in the middle of the newer half.
    pub fn middle_of_newer(&self) -> u64 {
        let launches = &self.newer.launches;
        launches.get(launches.len() / 2).map_or(0, |it| it.began)
    }
}
