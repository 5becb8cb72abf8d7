//! The range that each track holds for now.
//!
//! A thread numbers its ranges' tracks in order, and tens of thousands may wait for their other half.
//! Neighbours share a page here: scattered, they spent most of the time on misses of the cache.

use foldhash::HashMap;

const PAGE: usize = 8;

/// A page stays when it is emptied, since most tracks are used again.
pub struct ByTrack<S> {
    pages: HashMap<u64, Box<[Place<S>; PAGE]>>,
    /// With so many pages, the empty ones are dropped.
    most_pages: usize,
}

#[derive(Clone)]
pub struct Place<S> {
    pub start: Option<S>,
    /// Empty if it has none.
    pub formatted_name: Vec<u8>,
}

/// A track's page, and its index there.
#[inline(always)]
fn split(track: u64) -> (u64, usize) {
    (track / PAGE as u64, track as usize % PAGE)
}

impl<S> ByTrack<S> {
    pub fn new() -> Self {
        Self {
            pages: HashMap::default(),
            most_pages: 256,
        }
    }

    pub fn is_open(&self, track: u64) -> bool {
        let (number, index) = split(track);
        let page = self.pages.get(&number);
        page.is_some_and(|page| page[index].start.is_some())
    }

    #[inline(always)]
    pub fn place(&mut self, track: u64) -> &mut Place<S> {
        if self.pages.len() >= self.most_pages {
            self.drop_empty_pages();
        }
        let (number, index) = split(track);
        &mut self.pages.entry(number).or_insert_with(empty_page)[index]
    }

    #[cold]
    fn drop_empty_pages(&mut self) {
        let is_used = |place: &Place<S>| place.start.is_some();
        self.pages.retain(|_, page| page.iter().any(is_used));
        self.most_pages = self.most_pages.max(4 * self.pages.len());
    }

    pub fn take_all(&mut self) -> impl Iterator<Item = Place<S>> + use<S> {
        let pages = std::mem::take(&mut self.pages).into_values();
        pages.flat_map(|page| *page)
    }
}

#[cold]
fn empty_page<S>() -> Box<[Place<S>; PAGE]> {
    Box::new(std::array::from_fn(|_| Place {
        start: None,
        formatted_name: Vec::new(),
    }))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tracks_that_are_used_once_are_forgotten_and_open_ones_are_not() {
        let mut tracks = ByTrack::new();
        for track in 0..1_000_000 {
            tracks.place(track).start = (track % 10_000 == 0).then_some(track);
        }
        assert!(tracks.pages.len() <= 400);
        let mut open: Vec<_> = tracks.take_all().filter_map(|place| place.start).collect();
        open.sort_unstable();
        assert_eq!(open, Vec::from_iter((0..1_000_000).step_by(10_000)));
    }
}
