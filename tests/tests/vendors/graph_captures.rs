//! `sync` while a non-blocking stream captures a graph. The stand-in aborts at a wait in a capture.

use crate::{device_calls, installed, steps};
use gpu_annotate_tests::{Run, Tool};

/// Each way to give a range with `sync` a stream.
const FORMS: [&str; 8] = [
    "scope",
    "handle",
    "start",
    "event-scope",
    "event-start",
    "per-poll",
    "in-scope",
    "started-in-scope",
];

fn on_device(vendor: &str, words: &str) -> Run {
    let libraries: &[&str] = match vendor {
        "cuda" => &["libcuda.so.1"],
        _ => &["libhsa-runtime64.so.1", "libamdhip64.so.6"],
    };
    let loads: String = libraries.iter().map(|it| format!("load:{it} ")).collect();
    let run = steps(&format!("{loads} start-device {words}"));
    installed(run, "device", libraries).under(Tool::Nvtx)
}

#[track_caller]
fn count_waits(run: Run) -> usize {
    let outcome = run.succeed();
    assert_eq!(outcome.stderr, "");
    device_calls(&outcome).len()
}

#[test]
fn a_range_waits_unless_its_stream_is_capturing_when_it_ends() {
    for (vendor, form) in ["cuda", "hip"]
        .into_iter()
        .flat_map(|it| FORMS.map(|form| (it, form)))
    {
        let range = format!("{form}:{vendor}:256{{");
        for (words, waits) in [
            (format!("{range} }}"), 1),
            (format!("capture-on:256 {range} }}"), 0),
            (format!("{range} capture-on:256 }}"), 0),
            (format!("capture-on:256 {range} end-capture }}"), 1),
            (format!("capture-on:256 thread{{ {range} }} }}"), 0),
        ] {
            assert_eq!(count_waits(on_device(vendor, &words)), waits, "{words}");
        }
    }
}

#[test]
fn nested_ranges_of_one_call_site_each_keep_their_own_stream() {
    for form in FORMS {
        let words = format!(
            "{form}:cuda:256{{ {form}:cuda:512{{ capture-on:512 }} end-capture \
             {form}:cuda:768{{ }} capture-on:256 }}"
        );
        assert_eq!(count_waits(on_device("cuda", &words)), 1, "{form}");
    }
}

#[test]
fn the_variable_skips_its_wait_in_a_range_whose_stream_is_capturing() {
    let words = "without-sync:cuda:256{ scope{ } capture-on:256 } end-capture scope{ }";
    let run = on_device("cuda", words).env("GPU_ANNOTATE_SYNC", "1");
    assert_eq!(count_waits(run), 2);
}

/// The stand-in aborts if it is asked about the handle 0xdead.
#[test]
fn a_destroyed_stream_or_one_of_the_other_vendor_is_not_queried() {
    for words in ["destroyed:cuda:57005{ }", "scope:hip:57005{ }"] {
        assert_eq!(count_waits(on_device("cuda", words)), 1, "{words}");
    }
}
