//! How long anything ran, of work that overlaps and comes in any order, in bounded memory.

/// So many of the latest blocks are left as they are when old ones are joined.
const EXACT_BLOCKS: usize = 64;
/// An older block may be as long as its age divided by this.
const AGE_PER_LENGTH: u64 = 32;

/// The figures of one queue.
#[derive(Clone, Debug, Default)]
pub struct Load {
    /// The queue's name.
    pub title: String,
    /// How many pieces of work it ran.
    pub calls: u64,
    /// The time in which it ran anything.
    pub busy: u64,
    /// From its first work's beginning to its last one's end.
    pub span: u64,
}

/// A stretch of time. One that was joined from several has gaps, and no longer knows where.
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

    /// The other lies after it.
    fn append(&mut self, later: Self) {
        self.end = later.end;
        self.busy += later.busy;
    }

    /// Each is taken to fill the other's gaps, which is exact if neither has any.
    fn join(self, other: Self) -> Self {
        let (begin, end) = (self.begin.min(other.begin), self.end.max(other.end));
        let busy = self.busy.saturating_add(other.busy).min(end - begin);
        Self { begin, end, busy }
    }

    fn has_gaps(&self) -> bool {
        self.busy < self.end - self.begin
    }
}

/// The union of intervals. It is exact if they come roughly in the order of their beginnings.
#[derive(Clone, Default)]
pub struct BusyTime {
    /// In order, and none overlaps another.
    blocks: Vec<Block>,
    /// How many there were after old ones were last joined.
    joined_count: usize,
}

impl BusyTime {
    /// Adds an interval. False if it came so late that its overlap with the others is a guess.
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

    /// The same for one of a sorted run, whose last begins at `now`. Blocks that will be old by then
    /// are joined at once, at a third of the cost.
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

    /// The time that is in any interval.
    pub fn busy(&self) -> u64 {
        self.blocks.iter().map(|block| block.busy).sum()
    }

    /// From the first beginning to the last end.
    pub fn span(&self) -> u64 {
        let ends = self.blocks.first().zip(self.blocks.last());
        ends.map_or(0, |(first, last)| last.end - first.begin)
    }

    fn insert(&mut self, new: Block) -> bool {
        let mut from = self.blocks.partition_point(|block| block.end < new.begin);
        let mut is_exact = true;
        // Joined to gaps before it, the new block would make guesses of all that comes inside it.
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
