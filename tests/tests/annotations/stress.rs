//! Load, bad input and random programs, under every back end.

use gpu_annotate_tests::run::everywhere;
use gpu_annotate_tests::{Build, Outcome, Run, Tool};

#[test]
fn threads_race_the_first_annotation() {
    everywhere(
        || Run::scenario("race"),
        |timeline, _| {
            let count = |path| {
                timeline
                    .paths()
                    .iter()
                    .filter(|found| *found == path)
                    .count()
            };
            assert_eq!(
                ["race:outer", "race:outer > !mark 0", "race:outer > !mark 1"].map(count),
                [1280, 640, 640]
            );
        },
    );
}

#[test]
fn ten_thousand_threads() {
    everywhere(
        || Run::scenario("many_threads 10000"),
        |timeline, _| {
            assert!(timeline.is_balanced());
            assert_eq!(
                (timeline.count("thread"), timeline.count("plain 0")),
                (10_000, 10_000)
            );
        },
    );
}

#[test]
fn ten_thousand_levels() {
    everywhere(
        || Run::scenario("deep"),
        |timeline, _| {
            assert!(timeline.is_balanced());
            assert_eq!(
                timeline.ancestors(timeline.spans.last().unwrap()).count(),
                10_000
            );
        },
    );
}

/// Runs a scenario small and large, and checks that its peak memory stays put.
fn flat(scenario: &str, small: u64, large: u64) -> Outcome {
    let run = |count| {
        let run = Run::scenario(&format!("{scenario} {count}"))
            .under_all()
            .env("STAND_IN_MODE", "count");
        run.env("GPU_ANNOTATE", "auto,trace,summary")
            .env("GPU_ANNOTATE_OUTPUT", "/dev/null")
            .succeed()
    };
    let (small, large) = (run(small), run(large));
    let [small_peak, large_peak] =
        [&small, &large].map(|outcome| outcome.stdout.trim().parse::<u64>().unwrap());
    // The sizes are in KiB. The margin allows for the number of buffers in flight, which the
    // scheduler decides.
    assert!(
        large_peak < small_peak + 8 * 1024,
        "{scenario}: {small_peak} then {large_peak}"
    );
    large
}

#[test]
fn ten_million_distinct_names_take_no_more_memory() {
    let outcome = flat("distinct", 1_000_000, 10_000_000);
    assert_eq!(
        outcome.log("nvtx").lines(&["totals", "register"]),
        ["totals [10000000, 0, 0, 0]"]
    );
    let calls = outcome.complaints()[2..]
        .iter()
        .take_while(|row| !row.is_empty())
        .map(|row| {
            row.split_whitespace()
                .next()
                .unwrap()
                .parse::<u64>()
                .unwrap()
        })
        .sum::<u64>();
    assert_eq!(calls, 10_000_000);
    assert!(outcome.stderr.contains("req {id}") && outcome.stderr.contains("(other names)"));
    assert!(outcome.stderr.contains("Too many names"));
}

#[test]
fn more_ranges_and_ended_threads_take_no_more_memory() {
    assert_eq!(
        flat("flood", 500_000, 5_000_000)
            .log("nvtx")
            .lines(&["totals"]),
        ["totals [0, 5000000, 5000000, 0]"]
    );
    assert_eq!(
        flat("many_threads", 1000, 10_000)
            .log("nvtx")
            .lines(&["totals"]),
        ["totals [0, 20000, 20000, 0]"]
    );
}

#[test]
fn any_text_stays_text() {
    let long = "語".repeat(350_000);
    let texts = [
        "",
        "a\0b",
        &long,
        "مرحبا नमस्ते 🦀",
        "%s%n {}",
        "\"';--",
        "two\nlines\r",
        "\x1b]0;title\x07\x1b[2J\u{9b}",
    ];
    let run = || {
        let run = Run::scenario("any_text texts");
        std::fs::write(run.path("texts"), texts.join("\x1e")).unwrap();
        run
    };
    let shown = |text: &str| {
        if text == long {
            "語".repeat(21_665) + "…"
        } else {
            text.replace('\0', "␀")
        }
    };
    let expected = texts.map(shown).map(|text| {
        let in_domain = if text.is_empty() {
            "in domain".into()
        } else {
            format!("{text}:in domain")
        };
        [
            "outer".into(),
            format!("outer > {text}"),
            format!("outer > {text} > !inner"),
            format!("outer > !{text}"),
            format!("outer > !{in_domain}"),
        ]
    });
    everywhere(run, |timeline, _| {
        assert!(timeline.paths() == expected.concat())
    });

    let outcome = run()
        .under(Tool::Recorder)
        .env("GPU_ANNOTATE", "trace,summary")
        .succeed();
    assert!(
        !outcome
            .stderr
            .contains(|c: char| c.is_control() && c != '\n')
            && outcome.stderr.contains("two\\nlines\\r")
    );
    let marks = outcome
        .timeline(Tool::Recorder)
        .spans
        .into_iter()
        .filter(|span| span.title == "inner");
    assert!(
        marks
            .map(|mark| mark.values["i"].clone())
            .eq(texts.map(shown))
    );
}

#[test]
fn any_text_may_be_the_path() {
    for name in ["a b é 語.pftrace", "line\nbreak\x1b.pftrace"] {
        let outcome = Run::scenario("boot")
            .env("GPU_ANNOTATE", "trace")
            .env("GPU_ANNOTATE_OUTPUT", name)
            .succeed();
        assert!(
            outcome.folder().join(name).exists()
                && outcome.stderr.lines().count() == 1
                && !outcome.stderr.contains('\x1b')
        );
    }
    let too_long = "x".repeat(100_000);
    Run::scenario("boot")
        .env("GPU_ANNOTATE", "trace")
        .env("GPU_ANNOTATE_OUTPUT", too_long)
        .succeed()
        .complains(&["File name too long"]);
}

#[test]
fn arguments_that_annotate_panic_fail_or_recurse() {
    let expected = [
        "!from display <",
        "name <>",
        "name {rude}",
        "name <",
        "argument",
        "!(panicked while formatting)",
        "!again {self}",
        "!again <>",
        "!again <>",
        "!again <>",
        "!<>",
    ];
    everywhere(
        || Run::scenario("rude_arguments"),
        |timeline, _| {
            assert_eq!(
                timeline.paths()[1..],
                expected.map(|path| format!("outer > {path}"))
            )
        },
    );
}

#[test]
fn errno_is_left_alone() {
    Run::scenario("errno")
        .env("GPU_ANNOTATE", "roctx")
        .succeed()
        .complains(&["was found"]);
    assert_eq!(
        Run::scenario("errno")
            .under_all()
            .succeed()
            .timeline(Tool::Nvtx)
            .spans
            .len(),
        2
    );
}

#[test]
fn an_annotated_allocator_neither_hangs_nor_unbalances() {
    everywhere(
        || Run::program(Build::On.file("allocator")).env("ANNOTATE_ALLOCATOR", "1"),
        |timeline, _| {
            assert!(timeline.is_balanced() && timeline.count("dealloc") > 8);
            assert_eq!(
                (
                    timeline.count("alloc 12345"),
                    timeline.count("allocator::round")
                ),
                (8, 1)
            );
        },
    );
}

#[test]
fn random_programs_give_the_models_tree() {
    for seed in 0..12 {
        everywhere(
            || Run::scenario(&format!("random {seed}")),
            |timeline, outcome| {
                assert_eq!(
                    timeline.paths_with_overlaps(),
                    outcome.stdout.lines().collect::<Vec<_>>(),
                    "seed {seed}"
                );
            },
        );
    }
}
