//! From one lane's records to packets and figures.

use super::clock::{Clock, Scale};
use super::output::Output;
use super::packets::{Named, Sequence, Template, Type};
use super::record::{self, Details, Fixed, Kind};
use super::session::{Session, Track, locked};
use super::stats::Table;
use crate::engine::labels::Label;

/// Packets go to the output in pieces of about this size.
const CHUNK: usize = 128 << 10;

pub struct Reader {
    session: &'static Session,
    sequence: Sequence,
    clock: Clock,
    pub table: Table,
    /// The thread that has the lane.
    pub owner: Owner,
    /// Counts the lane's owners. Names are interned again for each.
    tenancy: u64,
    labels: Vec<Seen>,
    /// The tenancy in which each domain was interned.
    domains: Vec<u64>,
    stack: Vec<Frame>,
    /// No time in a lane is earlier than the one before it.
    latest: u64,
    end: Template,
    /// The stream track that was last described.
    stream_track: u64,
    is_paused: bool,
    /// `None` if no file is written.
    out: Option<Vec<u8>>,
    details: Vec<u8>,
}

#[derive(Clone, Copy, Default)]
pub struct Owner {
    pub tid: u32,
    /// Tells threads apart that had the same `tid`.
    pub serial: u64,
}

#[derive(Default)]
struct Seen {
    tenancy: u64,
    group: usize,
    /// The packet of a static site, which is either a range or a mark.
    packet: Template,
    /// The tenancy in which its counter track was described.
    as_counter: u64,
}

/// An open push.
struct Frame {
    start: u64,
    in_children: u64,
    /// `None` if it began in a pause.
    group: Option<usize>,
    track: Option<u64>,
}

/// The half of a start/end range that was read first. The other may be in any lane.
pub enum Half {
    End(u64),
    Paused,
    Start { time: u64, summary_key: Option<(&'static Label, Option<Box<str>>)> },
}

impl Reader {
    pub fn new(session: &'static Session, sequence: Sequence) -> Self {
        Self {
            session,
            sequence,
            clock: session.clock,
            table: Table::default(),
            owner: Owner::default(),
            tenancy: 0,
            labels: Vec::new(),
            domains: Vec::new(),
            stack: Vec::new(),
            latest: 0,
            end: Template::new(|out| sequence.end(out, 0, None, false)),
            stream_track: 0,
            is_paused: false,
            out: None,
            details: Vec::new(),
        }
    }

    /// Runs `work` with a buffer for packets, which then goes to the output. Once the process has
    /// begun to exit, only the exiting thread goes on: another might be stopped in mid-packet.
    fn writing(&mut self, work: impl FnOnce(&mut Self)) {
        if self.session.is_closed_to(self.owner.tid) {
            return;
        }
        self.is_paused = self.session.is_paused();
        self.out = self.session.output.map(Output::buffer);
        work(self);
        self.send();
    }

    fn send(&mut self) {
        if let Some((output, out)) = self.session.output.zip(self.out.take()) {
            output.send(out);
        }
    }

    #[inline(always)]
    fn emit(&mut self, encode: impl FnOnce(Sequence, &mut Vec<u8>)) {
        if let Some(out) = &mut self.out {
            encode(self.sequence, out);
        }
    }

    pub fn move_in(&mut self, owner: Owner) {
        (self.owner, self.tenancy, self.stream_track) = (owner, self.tenancy + 1, 0);
        self.writing(|this| {
            let track = this.session.uuid(Track::Thread(owner.serial));
            this.emit(|sequence, out| sequence.reset(out, track));
            this.describe_thread(None);
        });
    }

    fn describe_thread(&mut self, name: Option<&str>) {
        let (track, pid, tid) =
            (self.session.uuid(Track::Thread(self.owner.serial)), self.session.pid, self.owner.tid);
        self.emit(|sequence, out| sequence.thread_track(out, track, pid, tid, name));
    }

    pub fn has_open_pushes(&self) -> bool {
        !self.stack.is_empty()
    }

    /// Ends the pushes that are open, now.
    pub fn close_pushes(&mut self) {
        let now = self.clock.wall_ns().max(self.latest);
        self.writing(|this| (0..this.stack.len()).for_each(|_| this.pop(now, true)));
        self.stack = Vec::new();
    }

    /// Ends all start/end ranges of the process, now.
    pub fn close_ranges(&mut self) {
        let (open, now) = (std::mem::take(&mut *locked(&self.session.halves)), self.clock.wall_ns());
        self.writing(|this| open.into_iter().for_each(|(id, half)| this.finish_range(id, half, now, true)));
    }

    /// # Safety
    /// `words` are whole records.
    pub unsafe fn read(&mut self, words: impl Iterator<Item = u64>) {
        let mut words = words.peekable();
        if words.peek().is_some() {
            let scale = self.clock.scale();
            // SAFETY: as the caller vouches.
            self.writing(|this| unsafe { this.read_all(&mut words, scale) });
        }
    }

    unsafe fn read_all(&mut self, words: &mut impl Iterator<Item = u64>, scale: Scale) {
        while let Some(head) = words.next() {
            let time = scale.time(head).max(self.latest);
            self.latest = time;
            match record::kind(head) {
                Kind::Pop => self.pop(time, false),
                kind @ (Kind::FixedPush | Kind::FixedMark) => {
                    // SAFETY: in these records, the second word is such an address.
                    if let Some(fixed) = unsafe { record::reference(words.next().unwrap_or(0)) } {
                        self.fixed(kind == Kind::FixedPush, time, fixed);
                    }
                }
                Kind::End => self.half(words.next().unwrap_or(0), Half::End(time)),
                kind => {
                    let (count, mut bytes) = (words.next().unwrap_or(0), std::mem::take(&mut self.details));
                    bytes.clear();
                    words.take(count as usize).for_each(|word| bytes.extend(word.to_ne_bytes()));
                    // SAFETY: these records hold encoded details.
                    self.detailed(kind, time, &unsafe { Details::decode(&bytes) });
                    self.details = bytes;
                }
            }
            if self.out.as_ref().is_some_and(|out| out.len() >= CHUNK) {
                self.next_chunk();
            }
        }
    }

    #[cold]
    fn next_chunk(&mut self) {
        self.send();
        self.out = self.session.output.map(Output::buffer);
    }

    /// Makes sure that the label is known in this tenancy, and gives its index.
    #[inline(always)]
    fn see(&mut self, label: &'static Label) -> usize {
        let index = label.id as usize;
        if self.labels.get(index).is_none_or(|seen| seen.tenancy != self.tenancy) {
            self.see_first(label);
        }
        index
    }

    #[cold]
    fn see_first(&mut self, label: &'static Label) {
        let (index, domain) = (label.id as usize, label.domain.id as usize);
        self.labels.resize_with(self.labels.len().max(index + 1), Seen::default);
        self.domains.resize(self.domains.len().max(domain + 1), 0);
        let with_domain = std::mem::replace(&mut self.domains[domain], self.tenancy) != self.tenancy;
        self.labels[index].tenancy = self.tenancy;
        self.labels[index].group = self.table.group(label, None);
        self.emit(|sequence, out| sequence.intern(out, label, with_domain));
    }

    #[inline(always)]
    fn fixed(&mut self, is_push: bool, time: u64, fixed: &'static Fixed) {
        if self.is_paused {
            return self.opened(is_push, time, None, None);
        }
        let index = self.see(fixed.label);
        let seen = &mut self.labels[index];
        if let Some(out) = &mut self.out {
            if seen.packet.is_empty() {
                let what = Named { label: fixed.label, name: None, arguments: &fixed.arguments };
                let kind = if is_push { Type::Begin } else { Type::Instant };
                seen.packet = Template::new(|packet| self.sequence.named(packet, kind, 0, None, &what));
            }
            seen.packet.stamped(out, time);
        }
        let group = seen.group;
        self.opened(is_push, time, Some(group), None);
    }

    #[inline(always)]
    fn opened(&mut self, is_push: bool, start: u64, group: Option<usize>, track: Option<u64>) {
        if is_push {
            self.stack.push(Frame { start, in_children: 0, group, track });
        } else if let Some(group) = group {
            self.table.add_mark(group);
        }
    }

    #[inline(always)]
    fn pop(&mut self, time: u64, unfinished: bool) {
        // A forked child pops what its parent pushed.
        let Some(Frame { start, in_children, group, track }) = self.stack.pop() else { return };
        let duration = time - start;
        if let Some(parent) = self.stack.last_mut() {
            parent.in_children += if group.is_some() { duration } else { in_children };
        }
        let Some(group) = group else { return };
        self.table.add_range(group, duration, duration - in_children);
        match &mut self.out {
            Some(out) if track.is_none() && !unfinished => self.end.stamped(out, time),
            Some(out) => self.sequence.end(out, time, track, unfinished),
            None => {}
        }
    }

    #[inline(never)]
    fn detailed(&mut self, kind: Kind, time: u64, details: &Details<'_>) {
        let Details { label, number, stream, name, title, arguments, .. } = *details;
        let Some(label) = label else { return self.describe_thread(name) };
        if self.is_paused {
            return match kind {
                Kind::Start => self.half(number, Half::Paused),
                _ => self.opened(kind == Kind::Push, time, None, None),
            };
        }
        let index = self.see(label);
        let (what, process) = (Named { label, name, arguments }, self.session.uuid(Track::Process));
        match kind {
            Kind::Push | Kind::Mark => {
                // Threads that share a stream overlap, so each has a track of its own there.
                let track = stream.map(|id| self.session.uuid(Track::Stream(id, title, self.owner.serial)));
                if let Some(track) =
                    track.filter(|track| std::mem::replace(&mut self.stream_track, *track) != *track)
                {
                    self.emit(|sequence, out| sequence.shared_track(out, track, process, title, stream));
                }
                let event = if kind == Kind::Push { Type::Begin } else { Type::Instant };
                self.emit(|sequence, out| sequence.named(out, event, time, track, &what));
                let group =
                    if label.is_unnamed() { self.table.group(label, name) } else { self.labels[index].group };
                self.opened(kind == Kind::Push, time, Some(group), track);
            }
            Kind::Start => {
                let row = match stream {
                    Some(_) => title,
                    None if details.is_lifetime => b"allocations",
                    None => name.filter(|_| label.is_unnamed()).unwrap_or(label.text.as_str()).as_bytes(),
                };
                let track = self.session.uuid(Track::Range(number));
                self.emit(|sequence, out| {
                    sequence.shared_track(out, track, process, row, stream);
                    sequence.named(out, Type::Begin, time, Some(track), &what);
                });
                let key = || (label, name.filter(|_| label.is_unnamed()).map(Box::from));
                self.half(number, Half::Start { time, summary_key: (!details.is_lifetime).then(key) });
            }
            _ => {
                let value =
                    if kind == Kind::Integer { Ok(number as i64) } else { Err(f64::from_bits(number)) };
                let track = self.session.uuid(Track::Counter(label.id));
                if std::mem::replace(&mut self.labels[index].as_counter, self.tenancy) != self.tenancy {
                    self.emit(|sequence, out| sequence.counter_track(out, track, process, label));
                }
                self.emit(|sequence, out| sequence.sample(out, time, track, value));
            }
        }
    }

    #[inline(never)]
    fn half(&mut self, id: u64, half: Half) {
        let mut halves = locked(&self.session.halves);
        let Some(other) = halves.remove(&id) else { return drop(halves.insert(id, half)) };
        drop(halves);
        if let (Half::End(end), start) | (start, Half::End(end)) = (half, other) {
            self.finish_range(id, start, end, false);
        }
    }

    fn finish_range(&mut self, id: u64, start: Half, end: u64, unfinished: bool) {
        let Half::Start { time: start, summary_key } = start else { return };
        // The two packets may reach the file in either order, so their times must differ.
        let (end, track) = (end.max(start + 1), self.session.uuid(Track::Range(id)));
        self.emit(|sequence, out| sequence.end(out, end, Some(track), unfinished));
        if let Some((label, name)) = summary_key {
            let group = self.table.group(label, name.as_deref());
            self.table.add_range(group, end - start, end - start);
        }
    }
}
