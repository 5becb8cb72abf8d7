//! The range that each track holds for now.
//!
//! A thread numbers its ranges' tracks in order, and tens of thousands may wait for their other half.
//! Neighbours share a page here: scattered, they spent most of the time on misses of the cache.

use foldhash::HashMap;

/// A page has two to this power of places.
const PAGE_BITS: u32 = 3;

/// A page stays when it is emptied, since most tracks are used again.
pub struct ByTrack<S> {
    pages: HashMap<u64, Box<[Place<S>]>>,
    page_bits: u32,
    /// With so many pages, the empty ones are dropped.
    most_pages: usize,
}

#[derive(Clone)]
pub struct Place<S> {
    pub start: Option<S>,
    /// Empty if it has none.
    pub formatted_name: Vec<u8>,
}

impl<S> ByTrack<S> {
    /// Tracks that are not numbered in order have no neighbours, and each would fill a page.
    pub fn new(are_in_order: bool) -> Self {
        Self {
            pages: HashMap::default(),
            page_bits: if are_in_order { PAGE_BITS } else { 0 },
            most_pages: 256,
        }
    }

    /// A track's page, and its index there.
    #[inline(always)]
    fn split(&self, track: u64) -> (u64, usize) {
        (
            track >> self.page_bits,
            track as usize % (1 << self.page_bits),
        )
    }

    pub fn is_open(&self, track: u64) -> bool {
        let (number, index) = self.split(track);
        let page = self.pages.get(&number);
        page.is_some_and(|page| page[index].start.is_some())
    }

    #[inline(always)]
    pub fn place(&mut self, track: u64) -> &mut Place<S> {
        if self.pages.len() >= self.most_pages {
            self.drop_empty_pages();
        }
        let (number, index) = self.split(track);
        let page = self.pages.entry(number);
        &mut page.or_insert_with(|| empty_page(1 << self.page_bits))[index]
    }

    /// For a track whose place has been emptied. Without neighbours, its page goes at once.
    #[inline(always)]
    pub fn release(&mut self, track: u64) {
        if self.page_bits == 0 {
            self.pages.remove(&track);
        }
    }

    #[cold]
    fn drop_empty_pages(&mut self) {
        let is_used = |place: &Place<S>| place.start.is_some();
        self.pages.retain(|_, page| page.iter().any(is_used));
        self.most_pages = self.most_pages.max(4 * self.pages.len());
    }

    pub fn take_all(&mut self) -> impl Iterator<Item = Place<S>> + use<S> {
        let pages = std::mem::take(&mut self.pages).into_values();
        pages.flatten()
    }
}

#[cold]
fn empty_page<S>(length: usize) -> Box<[Place<S>]> {
    let empty = |_| Place {
        start: None,
        formatted_name: Vec::new(),
    };
    (0..length).map(empty).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tracks_that_are_used_once_are_forgotten_and_open_ones_are_not() {
        let mut tracks = ByTrack::new(true);
        for track in 0..1_000_000 {
            tracks.place(track).start = (track % 10_000 == 0).then_some(track);
        }
        assert!(tracks.pages.len() <= 400);
        let mut open: Vec<_> = tracks.take_all().filter_map(|place| place.start).collect();
        open.sort_unstable();
        assert_eq!(open, Vec::from_iter((0..1_000_000).step_by(10_000)));
    }

    #[test]
    fn scattered_tracks_take_one_place_each() {
        let (mut tracks, mut random) = (ByTrack::new(false), fastrand::Rng::with_seed(1));
        for _ in 0..1000 {
            let [open, ended] = [(); 2].map(|()| random.u64(..));
            tracks.place(open).start = Some(());
            tracks.place(ended);
            tracks.release(ended);
        }
        assert_eq!(tracks.take_all().count(), 1000);
    }
}
