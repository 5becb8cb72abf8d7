//! Measures the union of intervals that overlap and arrive in any order, in bounded memory.
//!
//! Recent intervals are kept exactly. Older ones are coalesced into blocks whose length grows with
//! their age, as in an exponential histogram.

/// How many of the latest blocks are left alone when old ones are coalesced.
const EXACT_BLOCKS: usize = 64;
/// An older block may be as long as its age divided by this.
const AGE_PER_LENGTH: u64 = 32;

/// The figures of one queue.
#[derive(Clone, Debug, Default)]
pub struct Load {
    /// The queue's name.
    pub title: String,
    /// How many pieces of work the queue ran.
    pub calls: u64,
    /// The time in which the queue ran any work.
    pub busy: u64,
    /// The time from the begin of the queue's first work to the end of its last.
    pub span: u64,
}

/// An interval and the busy time in it. A block that was coalesced from several has gaps, and no
/// longer knows where they are.
#[derive(Clone, Copy)]
struct Block {
    begin: u64,
    end: u64,
    busy: u64,
}

impl Block {
    fn whole(begin: u64, end: u64) -> Self {
        let busy = end - begin;
        Self { begin, end, busy }
    }

    /// Extends the block to cover a later one.
    fn append(&mut self, later: Self) {
        self.end = later.end;
        self.busy += later.busy;
    }

    /// Unites two overlapping blocks. Each is assumed to fill the other's gaps, which is exact if
    /// neither has any.
    fn join(self, other: Self) -> Self {
        let (begin, end) = (self.begin.min(other.begin), self.end.max(other.end));
        let busy = self.busy.saturating_add(other.busy).min(end - begin);
        Self { begin, end, busy }
    }

    fn has_gaps(&self) -> bool {
        self.busy < self.end - self.begin
    }
}

/// The union of intervals. It is exact if they arrive roughly in the order of their begins.
#[derive(Clone, Default)]
pub struct BusyTime {
    /// The blocks, sorted and disjoint.
    blocks: Vec<Block>,
    /// How many blocks were left after old ones were last coalesced.
    joined_count: usize,
}

impl BusyTime {
    /// Adds an interval. Returns false if it came so late that its overlap with the others is a
    /// guess.
    pub fn add(&mut self, begin: u64, end: u64) -> bool {
        if self.blocks.len() >= 2 * self.joined_count.max(EXACT_BLOCKS) {
            self.join_old_blocks();
        }
        let new = Block::whole(begin, end);
        match self.blocks.last_mut() {
            Some(last) if begin < last.begin || begin <= last.end && last.has_gaps() => {
                return self.insert(new);
            }
            Some(last) if begin <= last.end => *last = last.join(new),
            _ => self.blocks.push(new),
        }
        true
    }

    /// As [`add`](Self::add), for an interval of a sorted run whose last interval begins at `now`.
    /// Blocks that will be old by then are coalesced at once, at a third of the cost.
    #[inline]
    pub fn add_in_order(&mut self, begin: u64, end: u64, now: u64) -> bool {
        let longest = (now - begin) / AGE_PER_LENGTH;
        match &mut self.blocks[..] {
            [.., earlier, last] if last.end < begin && last.end - earlier.begin <= longest => {
                earlier.append(*last);
                *last = Block::whole(begin, end);
                true
            }
            _ => self.add(begin, end),
        }
    }

    /// The total length of the union.
    pub fn busy(&self) -> u64 {
        self.blocks.iter().map(|block| block.busy).sum()
    }

    /// The time from the first begin to the last end.
    pub fn span(&self) -> u64 {
        let ends = self.blocks.first().zip(self.blocks.last());
        ends.map_or(0, |(first, last)| last.end - first.begin)
    }

    fn insert(&mut self, new: Block) -> bool {
        let mut from = self.blocks.partition_point(|block| block.end < new.begin);
        let mut is_exact = true;
        // If the new block were merged with the gaps before it, all later intervals inside it would
        // become guesses.
        let leads_into_it = |block: &&mut Block| {
            block.has_gaps() && block.begin < new.begin && block.end <= new.end
        };
        if let Some(before) = self.blocks.get_mut(from).filter(leads_into_it) {
            is_exact = before.end == new.begin;
            before.end = new.begin;
            before.busy = before.busy.min(before.end - before.begin);
            from += 1;
        }
        let touched = self.blocks[from..].iter();
        let touched = touched.take_while(|block| block.begin <= new.end);
        let (mut joined, mut until) = (new, from);
        for block in touched {
            until += 1;
            let is_covered = new.begin <= block.begin && block.end <= new.end;
            if !is_covered {
                joined = joined.join(*block);
                is_exact &= !block.has_gaps();
            }
        }
        self.blocks.drain(from..until);
        self.blocks.insert(from, joined);
        is_exact
    }

    #[cold]
    fn join_old_blocks(&mut self) {
        let now = self.blocks[self.blocks.len() - EXACT_BLOCKS].begin;
        self.blocks.dedup_by(|later, earlier| {
            let age = now.saturating_sub(later.end);
            let is_joined = later.end - earlier.begin <= age / AGE_PER_LENGTH;
            if is_joined {
                earlier.append(*later);
            }
            is_joined
        });
        self.joined_count = self.blocks.len();
    }
}
