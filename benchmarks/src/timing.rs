//! Measures the time of an annotation, always as a ratio to a baseline timed in the same run.

use crate::support::{OURS, RECORDED_SHAPES, SUBJECT, do_nothing_tool, figures, table};
use gpu_annotate_tests::{Run, vendor_tool};

const BURST: &str = "5000";
const SUSTAINED: &str = "2000000";

fn subject(arguments: &[&str]) -> Run {
    Run::program(&*SUBJECT).args(arguments)
}

fn row(what: &str, time: f64, against: &str, base: f64) {
    println!(
        "| {what} | {time:.1} | {against} | {base:.1} | {:.2} |",
        time / base
    );
}

fn under_nsys(shape: &str, peers: &[&str]) -> Vec<f64> {
    typical(|| {
        let nsys = Run::program(vendor_tool("NSYS"))
            .args("profile -t nvtx -s none --cpuctxsw=none".split(' '));
        figures(
            &nsys
                .args([&*SUBJECT])
                .args(["batches", shape, "1000"])
                .args(peers)
                .succeed(),
        )
    })
}

/// Makes seven runs, and returns the one with the median ratio of its first two results.
fn typical(run: impl Fn() -> Vec<f64>) -> Vec<f64> {
    let mut runs: Vec<_> = (0..7).map(|_| run()).collect();
    runs.sort_by(|a, b| (a[0] / a[1]).total_cmp(&(b[0] / b[1])));
    runs.swap_remove(3)
}

pub fn vendors() {
    table(
        "Nanoseconds for one range",
        &["Range", "ns", "Against", "ns", "Ratio"],
    );
    let times = under_nsys("call", &[OURS, "nvtx3.hpp"]);
    row("Under Nsight Systems", times[0], "nvtx3.hpp", times[1]);
    let times = under_nsys("formatted", &[OURS, "nvtx 2.0", "nvtx 1.3"]);
    row(
        "The same, with a formatted name",
        times[0],
        "nvtx 2.0",
        times[1],
    );
    row("The same", times[0], "nvtx 1.3", times[2]);

    let times = typical(|| {
        let roctx = subject(&["batches", "call", "20000", OURS, "ROCTX in C"]);
        let roctx = roctx.env("GPU_ANNOTATE", "roctx");
        figures(
            &roctx
                .env("LD_LIBRARY_PATH", vendor_tool("ROCTX_LIB"))
                .succeed(),
        )
    });
    row("Into AMD's libroctx64", times[0], "C", times[1]);
}

pub fn recorder() {
    table(
        "The recorder beside something else",
        &["Range", "ns", "Against", "ns", "Ratio"],
    );
    beside_a_tool();
    bursts();
    sustained();
}

/// Compares the cost of recording and NVTX together with the sum of their separate costs.
fn beside_a_tool() {
    let (_folder, tool) = do_nothing_tool();
    for shape in ["static name", "payload"] {
        let time = |request| {
            let run = subject(&["bursts", shape, BURST, OURS]).env("GPU_ANNOTATE", request);
            figures(&run.env("NVTX_INJECTION64_PATH", &tool).succeed())[0]
        };
        let times = typical(|| vec![time("nvtx,trace"), time("nvtx") + time("trace")]);
        let what = format!("Recorded beside a do-nothing NVTX tool: {shape}");
        row(&what, times[0], "the two alone", times[1]);
    }
    let times = typical(|| {
        let time = |shape| {
            figures(
                &subject(&["bursts", shape, BURST, OURS])
                    .env("GPU_ANNOTATE", "trace")
                    .succeed(),
            )[0]
        };
        vec![time("in a stream"), time("static name")]
    });
    row(
        "Recorded under a current stream",
        times[0],
        "without one",
        times[1],
    );
}

/// Lists the recording libraries that have an annotation of this shape, ours first.
fn recorders(shape: &str) -> Vec<&'static str> {
    let tracy_has_it = !["start", "async function"].contains(&shape);
    [OURS, "fastrace"]
        .into_iter()
        .chain(tracy_has_it.then_some("tracy-client"))
        .collect()
}

/// Runs every shape `rounds` times, interleaved, and prints each library's best time and our worst.
/// `run` returns the time of two cycle-counter reads, followed by the times of [`recorders`].
fn compare(title: &str, rounds: usize, run: impl Fn(&'static str) -> Vec<f64>) {
    let ours_at_worst = "The same, worst run";
    table(
        title,
        &[
            "Shape",
            "ns",
            OURS,
            ours_at_worst,
            "fastrace",
            "tracy-client",
        ],
    );
    let all: Vec<_> = (0..rounds).map(|_| RECORDED_SHAPES.map(&run)).collect();
    for (index, shape) in RECORDED_SHAPES.into_iter().enumerate() {
        let times = |side: usize| all.iter().map(move |round| round[index][side]);
        let best = |side| times(side).fold(f64::MAX, f64::min);
        let mut shown = vec![best(1), times(1).fold(0.0, f64::max)];
        shown.extend((2..=recorders(shape).len()).map(best));
        let in_units = |time: &f64| format!("{:.2}", time / best(0));
        let mut cells: Vec<_> = shown.iter().map(in_units).collect();
        cells.resize(4, String::new());
        println!("| {shape} | {:.1} | {} |", best(1), cells.join(" | "));
    }
}

fn bursts() {
    let title = "In bursts of 5,000, against two reads of the cycle counter";
    compare(title, 11, |shape| {
        let run = subject(&["bursts", shape, BURST, "counter"]).args(recorders(shape));
        figures(&run.env("GPU_ANNOTATE", "trace").succeed())
    });
}

fn sustained() {
    let time = |mode, shape, request, peers: &[&str]| {
        let run = subject(&[mode, shape, SUSTAINED]).args(peers);
        figures(&run.env("GPU_ANNOTATE", request).succeed())
    };
    let title = "Two million times, our file included, against the same";
    compare(title, 9, |shape| {
        let mut times = time("sustained", shape, "trace", &["counter", OURS]);
        for peer in &recorders(shape)[1..] {
            times.extend(time("sustained", shape, "off", &[peer]));
        }
        times
    });

    table(
        "Two million ranges with a static name",
        &["Setting", "ns", "Against", "ns", "Ratio"],
    );
    let alone = |request| time("sustained", "static name", request, &[OURS])[0];
    for (request, against) in [("summary", "trace"), ("ring", "trace")] {
        let times = typical(|| vec![alone(request), alone(against)]);
        row(request, times[0], against, times[1]);
    }
    let times = typical(|| {
        vec![
            time("on two threads", "static name", "summary", &[OURS])[0],
            alone("summary"),
        ]
    });
    row(
        "summary, on each of two threads",
        times[0],
        "one thread",
        times[1],
    );
}
