//! The summary of real runs. `gpu-annotate-trace` holds the same figures to a model.

#[cfg(feature = "vendor")]
mod sql;

use gpu_annotate_tests::cargo::build;
use gpu_annotate_tests::trace::Trace;
use gpu_annotate_tests::{Kind, Outcome, Run, Span, Timeline, sorted};
use std::collections::BTreeMap;

fn run(program: &str, words: &str) -> Outcome {
    let built =
        build("-p gpu-annotate-programs --bin figures --profile checked --features backends");
    let run = Run::program(&built["figures"]).args(program.split(' '));
    run.env("GPU_ANNOTATE", words).succeed()
}

#[test]
fn time_inside_a_rows_own_range_counts_once() {
    run("recursion", "summary");
}

#[test]
fn different_code_has_different_rows() {
    let table = run("namesakes", "summary").stderr;
    for name in [
        "  enc::Block::forward\n",
        "  dec::Block::forward\n",
        "  {name} (cases.rs:",
    ] {
        assert!(table.contains(name), "{table}");
    }
    assert_eq!(table.matches("  {} (cases.rs:").count(), 2, "{table}");
}

#[test]
fn paused_time_is_nobodys_self_time() {
    let text = run("pause", "tree").stderr;
    assert!(
        text.contains("(paused)") && text.contains("Paused inside ranges"),
        "{text}"
    );
}

#[test]
fn overlapping_ranges_stand_apart() {
    let table = run("overlap", "summary").stderr;
    let (threads, overlapping) = table.split_once("may overlap").unwrap();
    assert!(
        threads.contains("100.0%") && overlapping.contains("request"),
        "{table}"
    );
}

#[test]
fn a_row_is_whole_or_says_that_it_is_not() {
    assert_eq!(run("run_time_names 3000", "summary").stdout, "1010 false\n");
    assert_eq!(run("run_time_names 9000", "summary").stdout, "10 true\n");
}

#[test]
fn the_tree_is_data_and_text_and_counters_stand_under_it() {
    for words in ["summary", "tree", "summary,tree"] {
        let outcome = run("tree", words);
        assert_eq!(
            sorted(outcome.stdout.lines()),
            [
                ">:attention 2",
                ">:mlp 2",
                "attention>nn:linear 8",
                "mlp>nn:linear 4"
            ]
        );
        let text = &outcome.stderr;
        assert_eq!(text.contains("Of parent"), words.contains("tree"), "{text}");
        assert_eq!(text.contains("Median"), words.contains("summary"), "{text}");
        let counters: Vec<_> = text
            .lines()
            .filter(|line| line.ends_with("depth"))
            .collect();
        let cells: Vec<_> = counters
            .iter()
            .flat_map(|line| line.split_whitespace())
            .collect();
        assert_eq!(cells, ["3", "3", "6", "9", "6", "depth"]);
    }
}

/// The rows as the random program prints them, from the slices in its file.
fn rows_of(timeline: &Timeline) -> Vec<String> {
    let duration = |span: &Span| span.end.map_or(0, |end| end - span.begin);
    let mut self_times: Vec<_> = timeline.spans.iter().map(duration).collect();
    for span in &timeline.spans {
        if let Some(parent) = span.parent {
            self_times[parent] -= duration(span);
        }
    }
    let mut rows = BTreeMap::<_, [u64; 4]>::new();
    for (span, own_time) in timeline.spans.iter().zip(self_times) {
        let [calls, total, max, self_time] = rows.entry(&span.title).or_default();
        let is_recursive = timeline
            .ancestors(span)
            .any(|outer| outer.title == span.title);
        *calls += 1;
        *total += if is_recursive { 0 } else { duration(span) };
        *max = duration(span).max(*max);
        *self_time += if span.kind == Kind::Push { own_time } else { 0 };
    }
    let line = |(title, [calls, total, max, self_time]): (&String, [u64; 4])| {
        format!("{title}|{calls}|{total}|{max}|{self_time}")
    };
    sorted(rows.into_iter().map(line))
}

/// Runs random programs, and compares their rows with what `reckon` makes of their files.
fn assert_agrees_with(reckon: impl Fn(&Outcome) -> Vec<String>) {
    for seed in 0..3 {
        let outcome = run(&format!("random {seed} plain"), "trace");
        let rows = sorted(outcome.stdout.lines());
        assert_eq!(rows.len(), 7);
        assert_eq!(rows, reckon(&outcome));
    }
    // Slices do not show the pauses, which self time leaves out.
    let without_self_time = |row: &str| row.rsplit_once('|').unwrap().0.to_string();
    let outcome = run("random 3 pauses", "trace");
    assert_eq!(
        sorted(outcome.stdout.lines().map(without_self_time)),
        sorted(reckon(&outcome).iter().map(|row| without_self_time(row)))
    );
}

#[test]
fn the_rows_are_those_of_the_file() {
    assert_agrees_with(|outcome| rows_of(&Trace::read(&outcome.traces()[0]).timeline));
}
