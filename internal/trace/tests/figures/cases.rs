//! Figures that are easy to get wrong.

use crate::support::{key, merged, push, range, row, thread};
use gpu_annotate_trace::{
    Definition, Figures, Options, ProcessHeader, Recording, Shared, Thread, ThreadFigures,
    ThreadWriter, Wanted,
};

#[test]
fn recursion_counts_once_also_while_the_outermost_call_is_open() {
    let mut thread = thread();
    for time in 0..20 {
        push(&mut thread, time, "descend");
    }
    for time in 100..119 {
        thread.pop(time);
    }
    let report = thread.figures().report();
    let descend = row(&report, "descend");
    assert_eq!(
        (descend.calls, descend.total, descend.self_time),
        (19, 117, 117)
    );
    assert_eq!((report.tree.len(), report.tree[0].total), (1, 117));
}

fn run_time_ranges(thread: &mut ThreadFigures, name: &str, count: u64) {
    for _ in 0..count {
        let row = thread.run_time_row(&key(name));
        thread.push(0, row);
        thread.pop(0);
    }
}

/// A thread that has used so many names, and then "matmul" 1,000 times.
fn after_many_names(names: u32) -> ThreadFigures {
    let mut thread = thread();
    for n in 0..names {
        run_time_ranges(&mut thread, &format!("name {n}"), 1);
    }
    run_time_ranges(&mut thread, "matmul", 1000);
    thread
}

#[test]
fn a_row_is_whole_or_says_that_it_is_not() {
    let mut other = thread();
    run_time_ranges(&mut other, "matmul", 10);
    run_time_ranges(&mut other, "only here", 1);
    for (names, calls, is_incomplete) in [(3000, 1010, false), (6000, 10, true)] {
        let crowded = after_many_names(names);
        let (a, b) = (crowded.figures(), other.figures());
        for report in [merged([a, b]), merged([b, a])] {
            let matmul = row(&report, "matmul");
            assert_eq!((matmul.calls, matmul.is_incomplete), (calls, is_incomplete));
            let text = report.table();
            assert_eq!(text.contains("matmul (incomplete)"), is_incomplete);
            assert_eq!(report.caveats.has_other_names, is_incomplete);
            assert!(!row(&report, "name 0").is_incomplete);
            assert!(!row(&report, "only here").is_incomplete);
            let all_calls: u64 = report.rows.iter().map(|row| row.calls).sum();
            assert_eq!(all_calls, u64::from(names) + 1011);
        }
    }
}

#[test]
fn many_threads_with_names_of_their_own_leave_bounded_rows() {
    let options = Options {
        room_for_names: 6000,
        ..Options::default()
    };
    let mut all = Figures::new(options);
    for n in 0..1000 {
        let mut thread = ThreadFigures::new(options);
        run_time_ranges(&mut thread, &format!("connection {n}"), 1);
        all.merge(thread.figures());
    }
    let report = all.report();
    assert_eq!(report.threads, 1000);
    assert!(report.rows.len() < 50 && report.caveats.has_other_names);
    assert_eq!(report.rows.iter().map(|row| row.calls).sum::<u64>(), 1000);
}

#[test]
fn keys_whose_hashes_collide_have_rows_of_their_own() {
    // Among so many, about five pairs share their 32 bits.
    let (mut thread, mut random) = (thread(), fastrand::Rng::with_seed(1));
    let mut rows = Vec::new();
    for _ in 0..200_000 {
        rows.push(thread.row(&key(&random.u64(..).to_string())));
    }
    rows.sort_unstable();
    rows.dedup();
    assert_eq!(rows.len(), 200_000);
}

#[test]
fn the_tree_is_capped_and_loses_no_time() {
    let (mut thread, mut time) = (thread(), 0);
    for outer in 0..200 {
        push(&mut thread, time, &format!("outer {outer}"));
        for inner in 0..200 {
            range(&mut thread, time, time + 1, &format!("inner {inner}"));
            time += 1;
        }
        thread.pop(time);
    }
    let report = merged([thread.figures()]);
    assert!(report.tree.len() < 20_300, "{}", report.tree.len());
    let self_time: u64 = report.tree.iter().map(|node| node.self_time).sum();
    assert_eq!((self_time, row(&report, "inner 199").calls), (40_000, 200));
    assert!(report.call_tree().contains("met its cap"));
}

#[test]
fn a_counters_last_value_is_the_latest_of_any_thread() {
    let mut threads = [thread(), thread()];
    for (index, time, value) in [(0, 1, 4.0), (1, 2, f64::NAN), (1, 3, -2.0), (0, 4, 1.0)] {
        let row = threads[index].row(&key("depth"));
        threads[index].sample(time, row, value);
    }
    let report = merged(threads.iter().map(ThreadFigures::figures));
    let depth = &report.counters[0];
    assert_eq!(
        (depth.count, depth.min, depth.mean, depth.max, depth.last),
        (4, -2.0, 1.0, 4.0, 1.0)
    );
    assert!(report.rows.is_empty());
}

#[test]
fn an_end_waits_one_whole_round_for_its_start() {
    let wanted = Wanted {
        packets: true,
        tree: true,
    };
    let recording = Recording::new(&ProcessHeader::default(), wanted);
    for (rounds, calls) in [(1, 1), (2, 0)] {
        let mut shared = Shared::new(&recording);
        let [mut starter, mut ender] =
            [0, 1].map(|serial| ThreadWriter::new(&recording, Thread { tid: 1, serial }));
        ender.end(9, 1);
        ender.flush_to_shared(&mut shared);
        for _ in 0..rounds {
            shared.end_round();
        }
        let label = starter.define(&Definition::default());
        starter.start(2, 1, label, None);
        starter.flush_to_shared(&mut shared);
        assert_eq!(shared.figures().report().rows.len(), calls);
    }
}

#[test]
fn a_range_track_is_described_once_on_a_thread() {
    let wanted = Wanted {
        packets: true,
        tree: false,
    };
    let recording = Recording::new(&ProcessHeader::default(), wanted);
    let mut shared = Shared::new(&recording);
    let mut writer = ThreadWriter::new(&recording, Thread { tid: 1, serial: 0 });
    let label = writer.define(&Definition {
        name: "request",
        ..Definition::default()
    });
    writer.packets().clear();
    for id in 1..100 {
        writer.start(id, id, label, None);
        if id % 10 == 0 {
            writer.flush_to_shared(&mut shared);
        }
        writer.end(id, id);
        writer.flush_to_shared(&mut shared);
    }
    let titles = writer
        .packets()
        .windows(7)
        .filter(|text| text == b"request");
    assert_eq!(titles.count(), 1);
}
