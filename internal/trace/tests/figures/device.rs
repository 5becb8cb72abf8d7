//! Device work that is odd, late or plentiful.

use crate::support::{key, merged, push, row, thread};
use gpu_annotate_trace::{Caveats, DeviceFigures, DeviceWork, Expects, Options, Report};

fn work(id: u64, begin: u64, end: u64) -> DeviceWork<'static> {
    DeviceWork {
        id,
        name: "gemm",
        queue_title: "gpu 0",
        begin,
        end,
        ..DeviceWork::default()
    }
}

/// Submits ids 1 to `count` inside the range "step", and hears of their work `before` and `after`.
fn with_submissions(
    count: u64,
    expects: Expects,
    before: impl FnOnce(&mut DeviceFigures),
    after: impl FnOnce(&mut DeviceFigures),
) -> Report {
    let (mut thread, mut device) = (thread(), DeviceFigures::new(Options::default()));
    push(&mut thread, 0, "step");
    for id in 1..=count {
        thread.submit(id, expects);
    }
    thread.pop(10);
    before(&mut device);
    thread.flush_to_device(&mut device);
    after(&mut device);
    merged([thread.figures(), &device.figures()])
}

#[test]
fn odd_work_is_counted_whether_it_comes_before_its_submission_or_after() {
    let hear = |device: &mut DeviceFigures| {
        device.work(&DeviceWork {
            is_estimate: true,
            ..work(1, 100, 130)
        });
        device.work(&work(2, 0, 0));
        device.work(&work(3, 200, 100));
        device.abandon(4);
        device.work(&work(0, 300, 305));
        device.work(&work(99, 400, 402));
    };
    let early = with_submissions(5, Expects::One, hear, |_| {});
    assert_eq!(early, with_submissions(5, Expects::One, |_| {}, hear));
    let expected = Caveats {
        never_finished: 2,
        invalid: 2,
        unattributed: 2,
        unattributed_time: 7,
        estimated: 1,
        ..Caveats::default()
    };
    assert_eq!((&early.caveats, early.notes().len()), (&expected, 4));
    let step = row(&early, "step");
    assert_eq!((step.total, step.device_time), (10, 30));
    assert_eq!((early.kernels[0].calls, early.kernels[0].total), (3, 37));
}

#[test]
fn a_launch_may_have_any_number_of_kernels() {
    let two = |device: &mut DeviceFigures, from| {
        device.work(&work(1, from, from + 1));
        device.work(&work(1, from + 1, from + 3));
    };
    let report = with_submissions(2, Expects::Any, |to| two(to, 100), |to| two(to, 200));
    assert_eq!(row(&report, "step").device_time, 6);
    assert_eq!(report.caveats, Caveats::default());
}

#[test]
fn too_much_outstanding_work_is_given_up_and_counted() {
    let finish_newest = |device: &mut DeviceFigures| device.work(&work(200_000, 1, 6));
    let report = with_submissions(200_000, Expects::One, |_| {}, finish_newest);
    let caveats = &report.caveats;
    assert!(caveats.never_finished <= 1 << 17);
    assert_eq!(caveats.never_finished + caveats.forgotten, 199_999);
    assert_eq!(row(&report, "step").device_time, 5);
}

#[test]
fn a_queue_is_busy_while_any_work_runs() {
    let mut random = fastrand::Rng::with_seed(1);
    for count in 1..100 {
        let (mut device, mut is_busy) = (DeviceFigures::new(Options::default()), [false; 1100]);
        for _ in 0..count {
            let begin = random.usize(1..1000);
            let end = begin + random.usize(1..30);
            is_busy[begin..end].fill(true);
            device.work(&work(0, begin as u64, end as u64));
        }
        let moments: Vec<_> = (0..1100).filter(|time| is_busy[*time as usize]).collect();
        let queue = &device.figures().report().queues[0];
        assert_eq!(
            (queue.calls, queue.busy, queue.span),
            (
                count,
                moments.len() as u64,
                moments[moments.len() - 1] + 1 - moments[0]
            )
        );
    }
}

/// More pieces than are kept for sorting.
const MANY: u64 = 200_000;

/// Pieces of 4 ns in every 10, all of one launch, with `last` after them.
fn long_run(order: impl Iterator<Item = u64>, last: Option<(u64, u64)>) -> Report {
    let hear = |device: &mut DeviceFigures| {
        for (begin, end) in order.map(|n| (10 * n, 10 * n + 4)).chain(last) {
            device.work(&work(1, begin, end));
        }
    };
    with_submissions(1, Expects::Any, |_| {}, hear)
}

#[test]
fn work_that_never_overlaps_is_exact_over_a_long_run_in_either_order() {
    for report in [long_run(0..MANY, None), long_run((0..MANY).rev(), None)] {
        let times = [report.queues[0].busy, row(&report, "step").device_time];
        assert_eq!(times, [4 * MANY; 2]);
    }
}

#[test]
fn work_that_is_a_little_late_all_through_a_long_run_is_exact() {
    let mut random = fastrand::Rng::with_seed(1);
    let mut pieces: Vec<_> = (0..2 * MANY)
        .map(|n| (10 * n, 10 * n + 1 + random.u64(..4) * random.u64(..8)))
        .collect();
    let (mut exact, mut covered) = (0, 0);
    for (begin, end) in &pieces {
        exact += end.saturating_sub(*begin.max(&covered));
        covered = covered.max(*end);
    }
    pieces
        .chunks_mut(60_000)
        .for_each(|some| random.shuffle(some));
    let hear = |device: &mut DeviceFigures| {
        for (begin, end) in pieces {
            device.work(&work(1, begin, end));
        }
    };
    let report = with_submissions(1, Expects::Any, |_| {}, hear);
    assert_eq!(row(&report, "step").device_time, exact);
    assert_eq!(report.caveats, Caveats::default());
}

#[test]
fn work_around_a_whole_long_run_counts_once() {
    let report = long_run(0..MANY, Some((0, 10 * MANY)));
    assert_eq!(row(&report, "step").device_time, 10 * MANY);
    assert_eq!(report.caveats, Caveats::default());
}

#[test]
fn work_that_begins_among_long_forgotten_pieces_is_close_and_said_to_be_a_guess() {
    for begin in (50_002..1_000_000).step_by(150_000) {
        let report = long_run(0..MANY, Some((begin, 10 * MANY)));
        let exact = begin / 10 * 4 + 2 + 10 * MANY - begin;
        let time = row(&report, "step").device_time;
        assert!((exact..exact + exact / 50).contains(&time), "{time}");
        assert_eq!(report.caveats.too_late, 1);
    }
}

#[test]
fn overlap_is_judged_on_the_queues_own_clock() {
    let hear = |device: &mut DeviceFigures| {
        device.work(&work(1, 100, 110));
        for (id, begin, shift) in [(2, 100, -10), (3, 500, 400)] {
            device.work(&DeviceWork {
                shift,
                ..work(id, begin, begin + 10)
            });
        }
    };
    let report = with_submissions(3, Expects::One, |_| {}, hear);
    assert_eq!(row(&report, "step").device_time, 20);
}

#[test]
fn work_that_is_shorter_than_the_timers_step_is_a_call() {
    let hear = |device: &mut DeviceFigures| {
        device.work(&work(1, 100, 100));
        device.work(&work(2, 100, 200));
    };
    let report = with_submissions(2, Expects::One, |_| {}, hear);
    assert_eq!((report.kernels[0].calls, report.kernels[0].total), (2, 100));
    assert_eq!(report.caveats, Caveats::default());
}

/// If a submission cost as much as its depth, this would take many minutes.
#[test]
fn a_submission_at_each_level_of_a_deep_recursion_counts_once() {
    let (mut thread, mut device) = (thread(), DeviceFigures::new(Options::default()));
    let rows = ["even", "odd"].map(|name| thread.row(&key(name)));
    for level in 1..=MANY {
        thread.push(0, rows[level as usize % 2]);
        thread.submit(level, Expects::One);
        thread.flush_to_device(&mut device);
        device.work(&work(level, level, 2 * MANY - level));
    }
    thread.close_pushes(1);
    let report = merged([thread.figures(), &device.figures()]);
    let times = ["odd", "even"].map(|name| row(&report, name).device_time);
    assert_eq!(times, [2 * MANY - 2, 2 * MANY - 4]);
}
