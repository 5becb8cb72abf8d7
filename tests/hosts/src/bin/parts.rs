//! `parts SEED WAYS` is a random program that records parts of itself and logs what it really did.
//!
//! WAYS may contain `snapshots`, `captures` and `kill`. Each line of the log has an event's kind,
//! parent and thread, and lower and upper bounds on its begin and end times. The line's index is
//! the event's payload.

use fastrand::Rng;
use gpu_annotate::capture::{self, Capture};
use gpu_annotate::{Range, mark, record, scope, start};
use std::sync::atomic::{AtomicI64, Ordering::Relaxed};
use std::sync::{LazyLock, Mutex};
use std::time::{Duration, Instant};

const NEVER: u64 = u64::MAX;

struct Entry {
    kind: &'static str,
    parent: usize,
    /// The thread that made the event. For a start/end range, it is the thread that ended it.
    thread: u64,
    times: [u64; 4],
}

static LOG: Mutex<Vec<Entry>> = Mutex::new(Vec::new());
static STARTED: Mutex<Vec<(usize, Range)>> = Mutex::new(Vec::new());
static CAPTURE: Mutex<Option<(usize, Capture)>> = Mutex::new(None);
static WAYS: LazyLock<String> = LazyLock::new(|| std::env::args().nth(2).unwrap());
static WALL_CLOCK_STEP: AtomicI64 = AtomicI64::new(0);

/// Overrides the C library's `clock_gettime`, so that the program can step its wall clock.
#[unsafe(no_mangle)]
unsafe extern "C" fn clock_gettime(clock: libc::clockid_t, time: &mut libc::timespec) -> i32 {
    // SAFETY: the pointer is valid.
    let result = unsafe { libc::syscall(libc::SYS_clock_gettime, clock, &raw mut *time) };
    if clock == libc::CLOCK_REALTIME {
        time.tv_sec += WALL_CLOCK_STEP.load(Relaxed);
    }
    result as i32
}

fn now() -> u64 {
    static FIRST: LazyLock<Instant> = LazyLock::new(Instant::now);
    FIRST.elapsed().as_nanos() as u64
}

/// Stores the current time in the first unset timestamp of log entry `id`.
fn stamp(id: usize) {
    let times = &mut LOG.lock().unwrap()[id].times;
    *times.iter_mut().find(|time| **time == NEVER).unwrap() = now();
}

struct Worker {
    random: Rng,
    thread: u64,
    steps_left: u32,
    files_left: u32,
}

impl Worker {
    fn new(seed: u64) -> Self {
        let mut random = Rng::with_seed(seed);
        Self {
            thread: seed,
            steps_left: random.u32(20..150),
            files_left: 2,
            random,
        }
    }

    fn enter(&self, kind: &'static str, parent: usize) -> usize {
        let (mut log, thread) = (LOG.lock().unwrap(), self.thread);
        let times = [now(), NEVER, NEVER, NEVER];
        log.push(Entry {
            kind,
            parent,
            thread,
            times,
        });
        log.len() - 1
    }

    fn nested(&mut self, parent: usize, body: impl FnOnce(&mut Self, usize)) {
        let id = self.enter("nested", parent);
        {
            scope!("nested", payload = id, handle = call);
            stamp(id);
            body(self, id);
            if id.is_multiple_of(3) {
                record!(call, late = id);
            }
            stamp(id);
        }
        stamp(id);
    }

    /// Logs and runs an action that has no duration in the trace, such as a mark.
    fn instant(&mut self, kind: &'static str, parent: usize, act: impl FnOnce(usize)) {
        let id = self.enter(kind, parent);
        stamp(id);
        stamp(id);
        act(id);
        stamp(id);
    }

    fn run(&mut self, parent: usize, depth: u32) {
        while self.steps_left > 0 && (depth == 0 || self.random.u32(..2 + 40 / depth) > 0) {
            self.steps_left -= 1;
            match self.random.u32(..100) {
                0..20 => self.nested(parent, |worker, id| worker.run(id, depth + 1)),
                20..45 => self.instant("mark", parent, |id| mark!("mark", payload = id)),
                45..58 => {
                    let id = self.enter("start", 0);
                    let range = start!("start", payload = id);
                    stamp(id);
                    STARTED.lock().unwrap().push((id, range));
                }
                58..70 => self.end_any(),
                70..80 => (0..self.random.u32(..30)).for_each(|_| self.nested(parent, |_, _| {})),
                80..92 => std::thread::sleep(Duration::from_micros(self.random.u64(..600))),
                92 if depth < 3 => {
                    let mut brief = Self::new(self.random.u64(..));
                    (brief.steps_left, brief.files_left) = (8, 0);
                    std::thread::spawn(move || brief.run(0, 3)).join().unwrap();
                }
                _ if self.files_left > 0 && self.random.u32(..3) == 0 => self.record_a_part(),
                _ => {}
            }
        }
    }

    fn end_any(&mut self) {
        let mut started = STARTED.lock().unwrap();
        if started.is_empty() {
            return;
        }
        let index = self.random.usize(..started.len());
        let (id, range) = started.swap_remove(index);
        drop(started);
        LOG.lock().unwrap()[id].thread = self.thread;
        if id.is_multiple_of(3) {
            record!(range, late = id);
        }
        stamp(id);
        range.end();
        stamp(id);
    }

    fn record_a_part(&mut self) {
        self.files_left = self.files_left.saturating_sub(1);
        if self.random.u32(..8) == 0 {
            WALL_CLOCK_STEP.fetch_add(self.random.i64(-3600..3600), Relaxed);
        }
        if WAYS.contains("captures") && (self.random.bool() || !WAYS.contains("snapshots")) {
            let mut running = CAPTURE.lock().unwrap();
            match running.take() {
                Some((id, capture)) => {
                    stamp(id);
                    capture.finish().unwrap();
                    stamp(id);
                }
                None => {
                    let id = self.enter("capture", 0);
                    *running = Some((id, Capture::start(format!("{id}.pftrace")).unwrap()));
                    stamp(id);
                }
            }
        } else if WAYS.contains("snapshots") {
            self.instant("snapshot", 0, |id| {
                capture::snapshot(format!("{id}.pftrace")).unwrap()
            });
        }
    }
}

fn main() {
    let mut random = Rng::with_seed(std::env::args().nth(1).unwrap().parse().unwrap());
    let mut first = Worker::new(random.u64(..));
    first.enter("nothing", 0);
    let spawn = |mut worker: Worker| std::thread::spawn(move || worker.run(0, 0));
    let others: Vec<_> = (0..random.u32(..3))
        .map(|_| spawn(Worker::new(random.u64(..))))
        .collect();
    first.nested(0, |worker, id| {
        worker.run(id, 0);
        worker.record_a_part();
        if WAYS.contains("kill") {
            let lingers = [0, 0, 0, 0, 0, 0, 120, 1300][random.usize(..8)];
            std::thread::sleep(Duration::from_millis(lingers));
            // Keep the log locked, which stops the other threads at their next entry.
            let _log = print_log();
            // SAFETY: takes a plain number.
            unsafe { libc::raise(libc::SIGKILL) };
        }
    });
    others.into_iter().for_each(|thread| thread.join().unwrap());
    drop(print_log());
}

/// Prints the log with a final `end` entry, and returns the guard of the log's lock.
fn print_log() -> impl Sized {
    let log = LOG.lock().unwrap();
    let line = |entry: &Entry| {
        let [a, b, c, d] = entry.times;
        format!(
            "{} {} {} {a} {b} {c} {d}\n",
            entry.kind, entry.parent, entry.thread
        )
    };
    println!(
        "{}end 0 0 {1} {1} {1} {1}",
        log.iter().map(line).collect::<String>(),
        now()
    );
    log
}
