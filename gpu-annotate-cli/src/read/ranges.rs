//! Start/end ranges, whose halves may be on any threads and in either order in the file.

use super::Question;
use super::by_track::{ByTrack, Place};
use super::facts::{MOST_OPEN, OpenRange, OpenRanges};
use super::sums::Tally;
use foldhash::HashMap;
use gpu_annotate_trace::{RowId, RowKind};

#[derive(Clone, Copy)]
pub struct Start {
    pub time: u64,
    pub sequence: u64,
    /// `None` for an allocation, which is no time spent.
    pub row: Option<RowId>,
    pub amount: Option<f64>,
}

#[derive(Clone, Copy)]
pub struct End {
    pub time: u64,
    /// Version 2 gives it wherever the track alone would not tell which range is meant.
    pub began: Option<u64>,
    pub is_unfinished: bool,
}

pub struct Ranges {
    pub ended: Ended,
    /// The latest of each track, which holds one range at a time.
    starts: ByTrack<Start>,
    /// By track and time: those whose ends come later in the file than their track's next start.
    overtaken: HashMap<(u64, u64), Place<Start>>,
    /// By track and `began`.
    early_ends: HashMap<(u64, Option<u64>), End>,
}

/// The ranges of which both halves have come.
pub struct Ended {
    pub tally: Tally,
    left_open: OpenRanges,
}

impl End {
    fn belongs_to(&self, start: &Start) -> bool {
        self.began.is_none_or(|began| began == start.time)
    }
}

impl Ranges {
    pub fn new(question: &Question, format_version: u64) -> Self {
        let left_open = OpenRanges {
            thread: None,
            count: 0,
            ranges: Vec::new(),
        };
        Self {
            ended: Ended {
                tally: Tally::new(question),
                left_open,
            },
            // Version 1 gives each range a random track.
            starts: ByTrack::new(format_version > 1),
            overtaken: HashMap::default(),
            early_ends: HashMap::default(),
        }
    }

    pub fn is_open(&self, track: u64) -> bool {
        self.starts.is_open(track)
    }

    /// Says whether its end has come before.
    #[inline(always)]
    pub fn start(&mut self, track: u64, start: Start, formatted_name: &[u8]) -> bool {
        if !self.early_ends.is_empty() {
            if let Some(end) = self.take_early_end(track, start.time) {
                self.ended.count(&start, formatted_name, &end);
                return true;
            }
        }
        let place = self.starts.place(track);
        if let Some(earlier) = place.start {
            self.overtaken.insert((track, earlier.time), place.clone());
        }
        place.start = Some(start);
        place.formatted_name.clear();
        place.formatted_name.extend_from_slice(formatted_name);
        false
    }

    fn take_early_end(&mut self, track: u64, began: u64) -> Option<End> {
        let mut keys = [Some(began), None].into_iter();
        keys.find_map(|began| self.early_ends.remove(&(track, began)))
    }

    /// Gives its start, if that has come before.
    #[inline(always)]
    pub fn end(&mut self, track: u64, end: End) -> Option<Start> {
        let place = self.starts.place(track);
        let Some(start) = place.start.take_if(|start| end.belongs_to(start)) else {
            return self.end_out_of_order(track, end);
        };
        self.ended.count(&start, &place.formatted_name, &end);
        self.starts.release(track);
        Some(start)
    }

    #[inline(never)]
    fn end_out_of_order(&mut self, track: u64, end: End) -> Option<Start> {
        let overtaken = end
            .began
            .and_then(|began| self.overtaken.remove(&(track, began)));
        let Some(place) = overtaken else {
            self.early_ends.insert((track, end.began), end);
            return None;
        };
        self.ended.count(&place.start?, &place.formatted_name, &end);
        place.start
    }

    /// Ends all ranges at this time, and gives those that the program has not ended.
    pub fn close(&mut self, time: u64) -> Option<OpenRanges> {
        let end = End {
            time,
            began: None,
            is_unfinished: true,
        };
        let overtaken = std::mem::take(&mut self.overtaken).into_values();
        for place in self.starts.take_all().chain(overtaken) {
            if let Some(start) = place.start {
                self.ended.count(&start, &place.formatted_name, &end);
            }
        }
        let left_open = &self.ended.left_open;
        (left_open.count > 0).then(|| left_open.clone())
    }
}

impl Ended {
    #[inline(always)]
    fn count(&mut self, start: &Start, formatted_name: &[u8], end: &End) {
        let Some(row) = start.row else {
            return;
        };
        let duration = end.time.saturating_sub(start.time);
        let tally = &mut self.tally;
        tally.figures.overlapping(row, duration, end.is_unfinished);
        tally.add_amount(row, RowKind::Overlapping, start.amount, duration);
        if end.is_unfinished {
            self.list_as_open(row, formatted_name, duration);
        }
    }

    #[cold]
    fn list_as_open(&mut self, row: RowId, formatted_name: &[u8], open_for_ns: u64) {
        self.left_open.count += 1;
        let oldest = &mut self.left_open.ranges;
        let place = oldest.partition_point(|older| older.open_for_ns >= open_for_ns);
        if place < MOST_OPEN {
            let key = self.tally.figures.key(row);
            let name = match formatted_name {
                [] => key.name.clone(),
                name => String::from_utf8_lossy(name),
            };
            let range = OpenRange {
                domain: key.domain.to_string(),
                name: name.into_owned(),
                open_for_ns,
            };
            oldest.insert(place, range);
            oldest.truncate(MOST_OPEN);
        }
    }
}
