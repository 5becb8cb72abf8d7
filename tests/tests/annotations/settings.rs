//! The environment variables, and `status()`.

use gpu_annotate_tests::run::everywhere;
use gpu_annotate_tests::rustc::compile;
use gpu_annotate_tests::{Build, Run, Tool};

#[test]
fn idle_leaves_no_thread_file_or_message() {
    let outcome = Run::scenario("boot").succeed();
    assert_eq!(
        (outcome.stdout.as_str(), outcome.stderr.as_str()),
        ("threads 1 loaded false\n", "")
    );
    assert_eq!(std::fs::read_dir(outcome.folder()).unwrap().count(), 0);
}

#[test]
fn the_list_chooses_the_back_ends() {
    for (value, expected) in [
        ("", [true, true, false]),
        (" 'OFF' ", [false; 3]),
        ("0", [false; 3]),
        ("True", [true, true, false]),
        ("NVTX", [true, false, false]),
        ("trace", [false, false, true]),
        ("\"roctx, Trace,\"\r", [false, true, true]),
    ] {
        let outcome = Run::scenario("boot")
            .under_all()
            .env("GPU_ANNOTATE", value)
            .env("GPU_ANNOTATE_OUTPUT", "")
            .succeed();
        let heard = [
            !outcome.log("nvtx").calls.is_empty(),
            !outcome.log("roctx").calls.is_empty(),
            !outcome.traces().is_empty(),
        ];
        assert_eq!(
            (heard, outcome.complaints().len()),
            (expected, 0),
            "{value}"
        );
    }
}

#[test]
fn a_wrong_setting_gets_one_line_with_the_fix() {
    for (variable, value, parts) in [
        ("GPU_ANNOTATE", "tarce", ["\"tarce\"", "trace and summary"]),
        ("GPU_ANNOTATE", "nvtx", ["no NVTX profiler", "nsys profile"]),
        (
            "GPU_ANNOTATE",
            "1",
            ["no profiler was found", "GPU_ANNOTATE=trace"],
        ),
        (
            "GPU_ANNOTATE_FILTER",
            "io=lo\x1bud",
            ["GPU_ANNOTATE_FILTER", "info, debug or trace"],
        ),
        (
            "GPU_ANNOTATE_SYNC",
            "maybe",
            ["GPU_ANNOTATE_SYNC", "1 or 0"],
        ),
        ("GPU_ANNOTATE_LIMIT", "10s", ["GPU_ANNOTATE_LIMIT", "64M"]),
        (
            "GPU_ANNOTATE_OUTPUT",
            "out.pftrace",
            ["GPU_ANNOTATE_OUTPUT", "GPU_ANNOTATE=trace"],
        ),
    ] {
        let outcome = Run::scenario("race").env(variable, value).succeed();
        outcome.complains(&parts);
        assert!(!outcome.stderr.contains('\x1b'));
    }
    let only_nvtx = compile("uses.rs", "--features nvtx,off-in-release", "").clean();
    Run::program(&only_nvtx.output)
        .env("GPU_ANNOTATE", "summary")
        .succeed()
        .complains(&["not compiled in", "feature `trace`"]);
}

#[test]
fn filters_hide_sites_and_leave_their_arguments_alone() {
    let cases: [(&str, &[&str], &str); 7] = [
        ("", &["!info", "!module", "plain", "plain > !inside"], "2\n"),
        (
            "Debug",
            &[
                "!info",
                "!debug",
                "!module",
                "plain",
                "plain > engine:fine",
                "plain > !inside",
            ],
            "3\n",
        ),
        (
            "off, engine=trace",
            &["!engine:trace", "engine:fine"],
            "1\n",
        ),
        (
            "scenarios::control=debug,scenarios::control::io=off",
            &["!info", "!debug", "plain", "plain > !inside"],
            "2\n",
        ),
        ("off engine=trace", &["!engine:trace", "engine:fine"], "1\n"),
        ("*=off scenarios::*=info module=off", &["!info"], "1\n"),
        ("0", &[], "0\n"),
    ];
    for (filter, paths, evaluated) in cases {
        everywhere(
            || Run::scenario("levels").env("GPU_ANNOTATE_FILTER", filter),
            |timeline, outcome| {
                assert_eq!(
                    (timeline.paths().join(", "), outcome.stdout.as_str()),
                    (paths.join(", "), evaluated),
                    "{filter}"
                );
            },
        );
    }
}

#[test]
fn status_says_what_is_attached_and_why_not() {
    let has = |run: Run, parts: &[&str]| {
        let status = run.succeed().stdout;
        assert!(parts.iter().all(|part| status.contains(part)), "{status}");
    };
    has(
        Run::built(Build::Off, "status"),
        &[
            "is off",
            "nvtx: not compiled in; enable the cargo feature `nvtx`",
        ],
    );
    has(
        Run::scenario("status"),
        &[
            "is idle",
            "nsys profile",
            "rocprofv3",
            "GPU_ANNOTATE=trace",
            "sink::install",
            "filter: info",
        ],
    );
    has(
        Run::scenario("status").under_all(),
        &[
            "is active",
            "libnvtx_tool.so",
            "libroctx_new.so",
            "out.pftrace",
        ],
    );
    has(
        Run::scenario("status")
            .under(Tool::Nvtx)
            .env("GPU_ANNOTATE", "off"),
        &["nvtx: not attached; turned off by GPU_ANNOTATE"],
    );
}
