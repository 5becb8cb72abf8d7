//! Random nested and overlapping work on several queues, finished late, in any order, by any thread.
//!
//! Prints `work QUEUE BEGIN END RANGE...` for each valid piece, and then the ranges' device times.

use crate::{MS, device_now, print_device_times};
use gpu_annotate::{Queue, Work, scope};
use std::sync::Mutex;

struct Device {
    queues: [Queue; 3],
    origin: u64,
    pending: Mutex<Vec<(Work, u64, u64)>>,
}

struct Walk<'a> {
    device: &'a Device,
    random: fastrand::Rng,
    open: Vec<&'static str>,
    /// The times of this thread's last piece.
    last: (u64, u64),
}

pub fn run(seed: u64) {
    let device = Device {
        queues: [0, 1, 2].map(|index| Queue::new(format_args!("q{index}"))),
        origin: device_now(0.0),
        pending: Mutex::default(),
    };
    device.queues[seed as usize % 3].calibrate(device_now(0.0));
    let walk = |thread| Walk {
        device: &device,
        random: fastrand::Rng::with_seed(10 * seed + thread),
        open: Vec::new(),
        last: (0, MS),
    };
    std::thread::scope(|threads| {
        for thread in 0..3 {
            let mut walk = walk(thread);
            threads.spawn(move || (0..4).for_each(|_| walk.steps()));
        }
    });
    let mut last = walk(3);
    while last.finish_any() {}
    print_device_times(&gpu_annotate::summary());
}

impl Walk<'_> {
    fn steps(&mut self) {
        for _ in 0..self.random.u32(3..9) {
            match self.random.u32(..10) {
                0..3 if self.open.len() < 4 => self.in_range(),
                3..5 => drop(self.finish_any()),
                _ => self.submit(),
            }
        }
    }

    fn in_range(&mut self) {
        macro_rules! inside {
            ($name:literal) => {{
                scope!($name);
                self.open.push($name);
                self.steps();
                self.open.pop();
            }};
        }
        match self.random.u32(..4) {
            0 => inside!("a"),
            1 => inside!("b"),
            2 => inside!("c"),
            _ => inside!("d"),
        }
    }

    fn submit(&mut self) {
        let (random, (last_begin, last_end)) = (&mut self.random, self.last);
        let begin = match random.u32(..5) {
            0 => last_begin,
            1 => last_end,
            2 => random.u64(last_begin..=last_end),
            _ => random.u64(..300 * MS),
        };
        let end = match random.u32(..6) {
            0 => begin,
            1 => begin.max(last_end),
            _ => begin + random.u64(..8 * MS),
        };
        self.last = (begin, end);

        let queue = random.usize(..3);
        let work = self.device.queues[queue].submit("work");
        let origin = self.device.origin;
        if random.u32(..20) == 0 {
            return work.finish(origin + end + 1, origin + begin);
        }
        if random.bool() {
            work.launched();
        }
        println!("work q{queue} {begin} {end} {}", self.open.join(" "));
        let mut pending = self.device.pending.lock().unwrap();
        pending.push((work, origin + begin, origin + end));
    }

    /// Says whether there was any.
    fn finish_any(&mut self) -> bool {
        let mut pending = self.device.pending.lock().unwrap();
        let index = self.random.choice(0..pending.len());
        let chosen = index.map(|index| pending.swap_remove(index));
        drop(pending);
        chosen
            .map(|(work, begin, end)| work.finish(begin, end))
            .is_some()
    }
}
