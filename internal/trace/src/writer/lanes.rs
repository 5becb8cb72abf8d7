//! Decides whether a piece of work fits on one of its queue's tracks.
//!
//! Perfetto sorts a track's events by time, and each end closes the innermost slice. So pieces can
//! share a track if they are disjoint or nested. Pieces that overlap in any other way need
//! different tracks.

/// A lane forgets the earlier half of its edges when it has this many.
const MOST_EDGES: usize = 1 << 13;

/// The begin or the end of a slice.
#[derive(Clone, Copy)]
struct Edge {
    time: u64,
    /// The sequence that wrote the edge. Perfetto keeps the file's order for equal times, and that
    /// order is known only within a sequence.
    sequence: u32,
    is_begin: bool,
}

/// The recent slices on one of a queue's tracks.
#[derive(Default)]
pub struct Lane {
    /// The slices' edges, in the order in which Perfetto processes them.
    edges: Vec<Edge>,
    forgotten_until: Option<u64>,
}

impl Lane {
    /// Adds a slice that `sequence` is about to write. Returns false, and adds nothing, if it would
    /// change another slice's duration.
    #[inline(always)]
    pub fn try_add(&mut self, begin: u64, end: u64, sequence: u32) -> bool {
        let edge = |time, is_begin| Edge {
            time,
            sequence,
            is_begin,
        };
        let edges = [edge(begin, true), edge(end, false)];
        let precedes =
            |last: &Edge| last.time < begin || last.time == begin && last.sequence == sequence;
        if self.edges.len() < MOST_EDGES && self.edges.last().is_some_and(precedes) {
            self.edges.extend_from_slice(&edges);
            return true;
        }
        self.try_insert(begin, end, sequence)
    }

    /// Whether a slice that ends at `end` is the last on the lane, so that any later one fits.
    pub fn ends_with(&self, end: u64, sequence: u32) -> bool {
        self.edges
            .last()
            .is_some_and(|last| (last.time, last.sequence) == (end, sequence))
    }

    /// Notes that `sequence` has appended slices up to `end`, and forgets all before that time.
    pub fn fill_until(&mut self, end: u64, sequence: u32) {
        self.forgotten_until = Some(end);
        self.edges.clear();
        self.edges.push(Edge {
            time: end,
            sequence,
            is_begin: false,
        });
    }

    #[inline(never)]
    fn try_insert(&mut self, begin: u64, end: u64, sequence: u32) -> bool {
        if self.edges.len() >= MOST_EDGES {
            self.forgotten_until = Some(self.edges[MOST_EDGES / 2 - 1].time);
            self.edges.drain(..MOST_EDGES / 2);
        }
        let fits = self.fits(begin, end, sequence);
        if fits {
            for (time, is_begin) in [(begin, true), (end, false)] {
                let place = self.edges.partition_point(|other| other.time <= time);
                self.edges.insert(
                    place,
                    Edge {
                        time,
                        sequence,
                        is_begin,
                    },
                );
            }
        }
        fits
    }

    fn fits(&self, begin: u64, end: u64, sequence: u32) -> bool {
        if self.forgotten_until.is_some_and(|time| begin <= time) {
            return false;
        }
        let from = self.edges.partition_point(|edge| edge.time < begin);
        let mut open_inside = 0_usize;
        for edge in self.edges[from..]
            .iter()
            .take_while(|edge| edge.time <= end)
        {
            if (edge.time == begin || edge.time == end) && edge.sequence != sequence {
                return false;
            }
            match edge.is_begin {
                // A slice that begins at the same time encloses the new one.
                _ if edge.time == begin => {}
                true if edge.time == end => return false,
                true => open_inside += 1,
                false if open_inside > 0 => open_inside -= 1,
                // Ends with equal times may close their slices in any order.
                false if edge.time == end => {}
                false => return false,
            }
        }
        open_inside == 0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The slices as Perfetto would read them, if it orders equal times by `rank` of their
    /// sequences.
    fn as_read(slices: &[(u64, u64, u32)], rank: impl Fn(u32) -> i64) -> Vec<(u64, u64, u32)> {
        let mut events = Vec::new();
        for (index, &(begin, end, sequence)) in slices.iter().enumerate() {
            events.extend([(begin, sequence, Some(index)), (end, sequence, None)]);
        }
        events.sort_by_key(|(time, sequence, _)| (*time, rank(*sequence)));
        let (mut read, mut open) = (slices.to_vec(), Vec::new());
        for (time, _, begun) in events {
            match begun {
                Some(index) => open.push(index),
                None => read[open.pop().unwrap()].1 = time,
            }
        }
        read
    }

    #[test]
    fn what_a_lane_takes_keeps_its_duration() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let (mut lane, mut taken) = (Lane::default(), Vec::new());
            for _ in 0..12 {
                let (begin, sequence) = (random.u64(..20), random.u32(..2));
                let end = begin + random.u64(..10);
                if lane.try_add(begin, end, sequence) {
                    taken.push((begin, end, sequence));
                }
            }
            assert_eq!(as_read(&taken, i64::from), taken);
            assert_eq!(as_read(&taken, |sequence| -i64::from(sequence)), taken);
        }
    }

    #[test]
    fn nested_work_shares_a_lane_in_either_order() {
        let mut slices = [(10, 100), (20, 30), (30, 100), (31, 32)];
        let mut lane = Lane::default();
        assert!(slices.iter().all(|slice| lane.try_add(slice.0, slice.1, 1)));
        slices.rotate_left(1);
        let mut lane = Lane::default();
        assert!(slices.iter().all(|slice| lane.try_add(slice.0, slice.1, 1)));
        assert!(!lane.try_add(25, 35, 1));
    }

    #[test]
    fn nothing_is_put_among_edges_that_are_forgotten() {
        let mut lane = Lane::default();
        assert!((0..10_000).all(|step| lane.try_add(10 * step, 10 * step + 5, 1)));
        assert!(lane.edges.len() <= MOST_EDGES);
        assert!(!lane.try_add(3, 8, 1));
    }
}
