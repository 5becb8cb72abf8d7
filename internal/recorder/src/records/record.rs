//! The format of the records in a thread's ring, which consist of 64-bit words.
//!
//! A record starts with a *head*: the clock's ticks and the [`Kind`]. A `Pop` is only a head. Every
//! other record continues with a word that holds a small number (mostly a label's id) and the count
//! of the remaining words. Those are the kind's own words, followed by the event's [`Values`].

use gpu_annotate_core::events::values::{STREAM_HEADER, Values, stored_enum};
use gpu_annotate_core::sync::ring::Ring;

pub const WORD: usize = 8;
const KIND_BITS: u32 = 5;
const KIND_MASK: u64 = (1 << KIND_BITS) - 1;

stored_enum! {
    pub enum Kind {
        Pop,
        Push,
        Mark,
        /// The start of a start/end range. Its word is the range's id.
        Start,
        /// The end of a start/end range. Its word is the range's id, and its values are late
        /// fields.
        End,
        /// A pop whose values are late fields.
        PopWith,
        /// A counter's sample. Its word is an `i64`.
        Integer,
        /// A counter's sample. Its word is an `f64`.
        Float,
        /// Pushes were skipped whose pops will be recorded. The small number is their count.
        Skipped,
        Pause,
        Resume,
        /// Ends all of the thread's pushes, since their pops will not come.
        Cut,
        /// Events were lost. The word is their count, and the name is the cause.
        Lost,
        /// Work was submitted to a `Queue`. The word is the submission's id. See
        /// `sessions/device.rs`.
        Submit,
        /// A submission's work will never be reported. The word is its id.
        Abandon,
        /// A `Queue`'s work has finished. See `sessions/device.rs`.
        Work,
        /// The thread has entered a CUDA call. The word is the correlation id, and the small number
        /// a `CallSignature`.
        CudaCall,
        /// The thread has returned from its CUDA call. The small number is the error code.
        CudaReturn,
        /// The thread's CUDA call went into a graph. The words are the node, and when the capture
        /// began.
        Captured,
        /// A GPU has run a work item. See `sessions/cuda/records.rs`.
        CudaWork,
        /// CUDA has allocated or released memory. See `sessions/cuda/records.rs`.
        CudaMemory,
        /// A sentence for the report, which is the record's name.
        Note,
    }
}

impl Kind {
    /// Returns how many words a record of this kind has before its values.
    #[inline(always)]
    fn own_words(self) -> usize {
        match self {
            Self::Pop | Self::PopWith | Self::Push | Self::Mark => 0,
            Self::Skipped | Self::Pause | Self::Resume | Self::Cut => 0,
            Self::Start | Self::End | Self::Integer | Self::Float => 1,
            Self::Lost | Self::Submit | Self::Abandon => 1,
            Self::CudaReturn | Self::Note => 0,
            Self::CudaCall => 1,
            Self::Captured => 2,
            Self::CudaMemory => 4,
            Self::Work => 5,
            Self::CudaWork => 7,
        }
    }

    /// Returns whether the record ends something. An end reads the clock before any wait for room,
    /// and other records after it, so that the wait falls outside the range.
    pub fn is_an_end(self) -> bool {
        matches!(
            self,
            Self::Pop | Self::PopWith | Self::End | Self::CudaReturn
        )
    }
}

#[inline(always)]
pub fn head(kind: Kind, ticks: u64) -> u64 {
    ticks << KIND_BITS | kind as u64
}

/// Returns how many ticks before `now` a record was written, or 0 if it was written later.
#[inline(always)]
pub fn ticks_since(head: u64, now: u64) -> u64 {
    // A head lacks the highest bits of its ticks, so `now` is turned into a head before
    // subtracting.
    let latest_head = (now << KIND_BITS) | KIND_MASK;
    let difference = latest_head.wrapping_sub(head) as i64;
    difference.max(0) as u64 >> KIND_BITS
}

#[inline(always)]
fn kind_byte(head: u64) -> u8 {
    (head & KIND_MASK) as u8
}

/// A record that is about to be written.
#[derive(Clone, Copy)]
pub struct NewRecord<'a> {
    pub kind: Kind,
    pub small: u32,
    /// The first of the kind's own words, if it has any.
    pub word: u64,
    /// The kind's further words. In one slice with the first, a record would not stay in registers.
    pub more_words: &'a [u64],
    /// The thread's current stream, which goes in front of the values.
    pub stream: Option<u64>,
    pub values: Values<'a>,
}

impl NewRecord<'_> {
    #[inline(always)]
    pub fn bare(kind: Kind) -> Self {
        Self {
            kind,
            small: 0,
            word: 0,
            more_words: &[],
            stream: None,
            values: Values::NONE,
        }
    }

    #[inline(always)]
    pub fn with_word(kind: Kind, small: u32, word: u64) -> Self {
        Self {
            small,
            word,
            ..Self::bare(kind)
        }
    }

    #[inline(always)]
    fn body_words(&self) -> usize {
        let stream_words = if self.stream.is_some() { 2 } else { 0 };
        self.kind.own_words() + stream_words + self.values.as_bytes().len() / WORD
    }

    #[inline(always)]
    pub fn length(&self) -> usize {
        if self.kind == Kind::Pop {
            return 1;
        }
        2 + self.body_words()
    }

    /// Passes `put` each word that comes before the values.
    #[inline(always)]
    fn encode(&self, ticks: u64, mut put: impl FnMut(u64)) {
        put(head(self.kind, ticks));
        if self.kind == Kind::Pop {
            return;
        }
        put(u64::from(self.small) | (self.body_words() as u64) << 32);
        if self.kind.own_words() > 0 {
            put(self.word);
        }
        self.more_words.iter().copied().for_each(&mut put);
        if let Some(stream) = self.stream {
            put(STREAM_HEADER);
            put(stream);
        }
    }

    /// Writes the record if the ring has room, and returns whether it had. The clock is read only
    /// then.
    #[inline(always)]
    pub fn try_write(&self, ring: &Ring, ticks: impl FnOnce() -> u64) -> bool {
        let Some(mut room) = ring.reserve(self.length()) else {
            return false;
        };
        self.encode(ticks(), |word| room.put(word));
        room.fill(self.values.as_bytes());
        ring.publish(room);
        true
    }

    /// Does what [`Self::try_write`] does, wrapping around to the ring's start if necessary.
    pub fn wrap_and_write(&self, ring: &Ring, ticks: impl FnOnce() -> u64) -> bool {
        ring.wrap_for(self.length());
        self.try_write(ring, ticks)
    }
}

/// Calls `prepare` once it is settled which records are read, and `take` with each batch of them.
///
/// # Safety
/// One thread at a time writes, nothing but records, and one at a time reads.
pub unsafe fn read<T>(
    ring: &Ring,
    prepare: impl FnOnce() -> T,
    mut take: impl FnMut(Batch<'_>, &T),
) {
    // SAFETY: as the caller vouches.
    unsafe { ring.read(prepare, |bytes, with| take(Batch(bytes), with)) };
}

/// Whole records, in the order in which one thread wrote them.
#[derive(Clone, Copy)]
pub struct Batch<'a>(&'a [u8]);

impl<'a> Batch<'a> {
    #[inline]
    pub fn records(self) -> Records<'a> {
        Records(self.0)
    }

    pub fn bytes(self) -> usize {
        self.0.len()
    }

    /// Returns the first record, and a batch that holds only that record.
    pub fn first(self) -> Option<(Record<'a>, Self)> {
        let mut records = self.records();
        Some((records.next()?, self.before(&records)))
    }

    /// # Safety
    /// A record begins after so many.
    pub unsafe fn skip_bytes(self, count: usize) -> Self {
        Self(&self.0[count..])
    }

    /// Returns the records that come before `rest`, which is an iterator over this batch.
    pub fn before(self, rest: &Records<'_>) -> Self {
        Self(&self.0[..self.0.len() - rest.0.len()])
    }

    pub fn to_owned(self) -> OwnedBatch {
        OwnedBatch(self.0.into())
    }
}

#[derive(Clone)]
pub struct OwnedBatch(Box<[u8]>);

impl OwnedBatch {
    pub fn of(record: &NewRecord<'_>, ticks: u64) -> Self {
        let mut bytes = Vec::with_capacity(record.length() * WORD);
        record.encode(ticks, |word| bytes.extend_from_slice(&word.to_le_bytes()));
        bytes.extend_from_slice(record.values.as_bytes());
        Self(bytes.into())
    }

    pub fn get(&self) -> Batch<'_> {
        Batch(&self.0)
    }
}

pub struct Records<'a>(&'a [u8]);

impl<'a> Records<'a> {
    /// Returns the next record if it is of this kind, which has own words but no values. It is quicker
    /// than `next`.
    #[cfg(feature = "cupti")]
    #[inline(always)]
    pub fn next_of(&mut self, kind: Kind) -> Option<Record<'a>> {
        let (mut body, rest) = self.0.split_at_checked((2 + kind.own_words()) * WORD)?;
        let head = take_word(&mut body).filter(|head| kind_byte(*head) == kind as u8)?;
        let small = take_word(&mut body)? as u32;
        self.0 = rest;
        Some(Record {
            head,
            kind,
            small,
            body,
        })
    }

    /// Returns the records that the iterator has not yielded yet.
    #[inline(always)]
    pub fn rest(&self) -> Batch<'a> {
        Batch(self.0)
    }
}

/// A record that was read.
#[derive(Clone, Copy)]
pub struct Record<'a> {
    pub head: u64,
    pub kind: Kind,
    pub small: u32,
    /// The kind's own words, and the values.
    body: &'a [u8],
}

#[inline(always)]
fn take_word(bytes: &mut &[u8]) -> Option<u64> {
    let (word, rest) = bytes.split_first_chunk()?;
    *bytes = rest;
    Some(u64::from_le_bytes(*word))
}

impl<'a> Iterator for Records<'a> {
    type Item = Record<'a>;

    #[inline(always)]
    fn next(&mut self) -> Option<Record<'a>> {
        let head = take_word(&mut self.0)?;
        let kind = Kind::from_byte(kind_byte(head))?;
        let (mut small, mut body) = (0, &[][..]);
        if kind != Kind::Pop {
            let second = take_word(&mut self.0)?;
            small = second as u32;
            (body, self.0) = self.0.split_at_checked((second >> 32) as usize * WORD)?;
        }
        Some(Record {
            head,
            kind,
            small,
            body,
        })
    }
}

impl<'a> Record<'a> {
    /// Returns the first of the kind's own words.
    #[inline(always)]
    pub fn word(&self) -> u64 {
        take_word(&mut { self.body }).unwrap_or(0)
    }

    /// Returns the first `N` of the kind's own words.
    #[inline(always)]
    pub fn words<const N: usize>(&self) -> Option<[u64; N]> {
        let mut words = self.body.get(..N * WORD)?;
        Some(std::array::from_fn(|_| take_word(&mut words).unwrap_or(0)))
    }

    #[inline(always)]
    pub fn values(&self) -> Values<'a> {
        let values = self.body.get(self.kind.own_words() * WORD..);
        // SAFETY: a batch holds whole records, which have a copy of whole entries here.
        unsafe { Values::from_bytes(values.unwrap_or_default()) }
    }
}
