//! The table and the tree as they are printed.

use crate::support::{key, merged, push, range, thread};
use gpu_annotate_trace::format::Coverage;
use gpu_annotate_trace::{DeviceFigures, DeviceWork, Expects, Options, Report};

fn of_everything() -> Report {
    let (mut thread, mut device) = (thread(), DeviceFigures::new(Options::default()));
    push(&mut thread, 0, "main");
    thread.cover(100, Coverage::Paused);
    thread.cover(600, Coverage::Recorded);
    push(&mut thread, 600, "step\x1b");
    thread.submit(1, Expects::One);
    thread.pop(900);
    thread.pop(1000);
    let [done, request, memory] = ["done", "request", "memory"].map(|name| thread.row(&key(name)));
    thread.mark(done);
    thread.overlapping(request, 8000, gpu_annotate_trace::End::Whole);
    thread.set_unit(memory, "bytes");
    thread.sample(1000, memory, 2048.0);
    thread.lost(3, "no memory");
    thread.flush_to_device(&mut device);
    device.work(&DeviceWork {
        id: 1,
        name: "gemm",
        queue_title: "gpu 0",
        begin: 700,
        end: 5700,
        ..DeviceWork::default()
    });
    merged([thread.figures(), &device.figures()])
}

const SECTIONS: &str = "

    Calls      Sum     Mean   Median      p99      Max  Async and start/end ranges, which may overlap
        1  8.00 µs  8.00 µs  8.00 µs  8.00 µs  8.00 µs  request

    Calls   Device     Mean   Median      p99      Max  Device work
        1  5.00 µs  5.00 µs  5.00 µs  5.00 µs  5.00 µs  gemm

    Calls     Busy     Span    Share  Queue
        1  5.00 µs  5.00 µs   100.0%  gpu 0

  Samples       Min      Mean       Max      Last  Counter
        1  2.00 KiB  2.00 KiB  2.00 KiB  2.00 KiB  memory

Lost: 3 events (no memory).
Paused inside ranges: 500 ns, which is in their totals and in no self time.";

#[test]
fn the_table_has_every_kind_of_figure() {
    let rows = r"
    Calls    Total     Self    Share   Device     Mean   Median      p99      Max  Name
        1  1.00 µs   200 ns    40.0%  5.00 µs  1.00 µs  1.00 µs  1.00 µs  1.00 µs  main
        1   300 ns   300 ns    60.0%  5.00 µs   300 ns   300 ns   300 ns   300 ns  step\u{1b}
        1     mark                                                                 done";
    let text = format!("\n{}", of_everything().table());
    assert_eq!(text, format!("{rows}{SECTIONS}"), "{text}");
}

#[test]
fn the_tree_has_them_too() {
    let nodes = r"
    Calls    Total     Self  Of parent   Device  Name
        1  1.00 µs   200 ns     100.0%  5.00 µs  main
        1   300 ns   300 ns      30.0%  5.00 µs    step\u{1b}
            500 ns               50.0%        -    (paused)";
    let text = format!("\n{}", of_everything().call_tree());
    assert_eq!(text, format!("{nodes}{SECTIONS}"), "{text}");
}

#[test]
fn counters_alone_stand_under_no_empty_heading() {
    let mut thread = thread();
    let depth = thread.row(&key("depth"));
    thread.sample(0, depth, 1.0);
    let report = thread.figures().report();
    let texts = [
        report.table(),
        report.call_tree(),
        report.table_and_call_tree(),
    ];
    for text in texts {
        assert!(text.starts_with("  Samples"), "{text}");
    }
}

#[test]
fn a_thousand_functions_give_one_screen_that_counts_them_all() {
    // Flat, in ten groups, and as one chain.
    for group_size in [1, 100, 1000] {
        let (mut thread, mut time) = (thread(), 0);
        push(&mut thread, time, "main");
        for n in 0..1000 {
            time += n;
            push(&mut thread, time, &format!("f{n}"));
            while (n + 1) % group_size == 0 && thread.depth() > 1 {
                time += 1;
                thread.pop(time);
            }
        }
        range(&mut thread, time, 10 * time, "the slow one");
        let text = thread.figures().report().call_tree();
        assert!(text.lines().count() <= 41, "{text}");
        assert!(text.contains("open") && text.contains("the slow one"));
        let paths_of = |line: &str| match line.split_once('(') {
            Some((_, count)) => count.split(' ').next().unwrap().parse().unwrap(),
            None => 1,
        };
        assert_eq!(text.lines().skip(1).map(paths_of).sum::<u32>(), 1002);
    }
}
