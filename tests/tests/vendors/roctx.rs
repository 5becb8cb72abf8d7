//! Which ROCTX library is chosen, and what it is sent.

use gpu_annotate_tests::{Build, Outcome, Run, Tool};

const NEW: &str = "librocprofiler-sdk-roctx.so.1";
const OLD: &str = "libroctx64.so.4";

/// Returns a run with these libraries in `lib`, which is on the loader's path.
fn with(scenario: &str, libraries: &[&str]) -> Run {
    let run = Run::scenario(scenario);
    for name in libraries {
        run.install(
            if name.contains("sdk") {
                "roctx_new"
            } else {
                "roctx_old"
            },
            &format!("lib/{name}"),
        );
    }
    let folder = run.path("lib");
    run.env("LD_LIBRARY_PATH", folder)
}

/// Returns the libraries that received the mark, relative to the run's folder.
fn chosen(outcome: &Outcome) -> Vec<String> {
    let marks = outcome
        .log("roctx")
        .calls
        .into_iter()
        .filter(|call| call.name == "mark");
    marks
        .map(|call| {
            call.domain
                .replace(&format!("{}/", outcome.folder().display()), "")
        })
        .collect()
}

#[test]
fn each_sign_chooses_the_library_that_its_tool_hears() {
    for (sign, value, library) in [
        ("ROCP_TOOL_LIBRARIES", "tool.so", NEW),
        ("ROCPROFILER_REGISTER_FORCE_LOAD", "1", NEW),
        ("ROCPROF_MARKER_API_TRACE", "1", NEW),
        ("ROCP_TOOL_ATTACH", "1", NEW),
        ("ROCTRACER_DOMAIN", "hip:roctx", OLD),
        ("ROCP_TOOL_LIB", "tool.so", OLD),
        ("ROCPROFILER_ROCTX_TRACE", "1", OLD),
        ("GPU_ANNOTATE", "roctx", NEW),
        ("GPU_ANNOTATE", "on", NEW),
    ] {
        assert_eq!(
            chosen(&with("boot", &[NEW, OLD]).env(sign, value).succeed()),
            [format!("lib/{library}")],
            "{sign}"
        );
    }
}

#[test]
fn without_a_sign_nothing_is_loaded() {
    for (variable, value) in [
        ("UNRELATED", "1"),
        ("HSA_TOOLS_LIB", "other.so"),
        ("ROCTRACER_DOMAIN", "hip"),
        ("ROCP_TOOL_ATTACH", "0"),
    ] {
        let outcome = with("boot", &[NEW, OLD]).env(variable, value).succeed();
        assert_eq!(
            (outcome.stdout.as_str(), outcome.stderr.as_str()),
            ("threads 1 loaded false\n", ""),
            "{variable}"
        );
    }
}

#[test]
fn every_version_is_found_and_a_missing_library_is_reported() {
    for name in [
        "librocprofiler-sdk-roctx.so.0",
        "librocprofiler-sdk-roctx.so",
        OLD,
        "libroctx64.so.1",
        "libroctx64.so",
    ] {
        assert_eq!(
            chosen(&with("boot", &[name]).env("GPU_ANNOTATE", "roctx").succeed()),
            [format!("lib/{name}")]
        );
    }
    with("boot", &[])
        .env("GPU_ANNOTATE", "roctx")
        .succeed()
        .complains(&["neither", "ROCM_PATH"]);
    let wrong_one = with("boot", &[OLD]).env("ROCP_TOOL_ATTACH", "1").succeed();
    wrong_one.complains(&["librocprofiler-sdk-roctx.so", "not found"]);
    assert!(chosen(&wrong_one).is_empty());
}

#[test]
fn the_order_of_places() {
    let (new_sign, old_sign) = (("ROCP_TOOL_ATTACH", "1"), ("ROCTRACER_DOMAIN", "roctx"));
    for ((sign, value), libraries, stand_in, file, variable, setting) in [
        (
            old_sign,
            &[][..],
            "roctx_old",
            "rocm/lib/libroctx64.so.4",
            "ROCM_PATH",
            "rocm",
        ),
        (
            old_sign,
            &[OLD],
            "roctx_old",
            "torch/libroctx64.so",
            "LD_PRELOAD",
            "torch/libroctx64.so",
        ),
        (
            old_sign,
            &[OLD],
            "roctx_old",
            "traced/libroctx64.so",
            "HSA_TOOLS_LIB",
            "traced/libroctx64.so",
        ),
        (
            new_sign,
            &[NEW],
            "roctx_new",
            "any/name.so",
            "LD_PRELOAD",
            "any/name.so",
        ),
        (
            new_sign,
            &[NEW],
            "roctx_old",
            "mine.so",
            "GPU_ANNOTATE_ROCTX_LIB",
            "mine.so",
        ),
    ] {
        let run = with("boot", libraries);
        run.install(stand_in, file);
        let setting = run.path(setting);
        assert_eq!(
            chosen(&run.env(sign, value).env(variable, setting).succeed()),
            [file]
        );
    }
}

#[test]
fn a_named_library_that_is_something_else_gets_one_line() {
    let other_library = Build::On.file("nvtx_tool");
    for (path, why) in [
        ("/no/such.so", "cannot be loaded"),
        (other_library.to_str().unwrap(), "not a ROCTX library"),
    ] {
        Run::scenario("race")
            .env("GPU_ANNOTATE_ROCTX_LIB", path)
            .succeed()
            .complains(&[path, why]);
    }
}

#[test]
fn the_first_call_is_harmless_and_is_not_made_where_it_would_abort() {
    assert_eq!(
        Run::scenario("boot")
            .under(Tool::Roctx)
            .succeed()
            .log("roctx")
            .calls[0]
            .name,
        "roctxGetThreadId"
    );

    let run = with("boot", &[NEW]).env("ROCP_TOOL_LIBRARIES", "tool.so");
    let register = run.install("device", "librocprofiler-register.so.0");
    let outcome = run.env("LD_PRELOAD", register).succeed();
    outcome.complains(&["librocprofiler-sdk.so was not found"]);
    assert!(outcome.log("roctx").calls.is_empty());
}

#[test]
fn rocprof_sys_gets_marks_for_ranges_that_may_cross_threads() {
    // The program links the old library, and the tool hears only the new one.
    let preloading = |run: Run| {
        let libraries = format!(
            "{} {}",
            Build::On.file("rocprof_sys").display(),
            run.path("lib").join(OLD).display()
        );
        run.env("LD_PRELOAD", libraries)
    };
    let log = preloading(with("threads", &[NEW, OLD]))
        .succeed()
        .log("roctx");
    assert!(log.calls.iter().all(|call| call.domain.ends_with(NEW)));
    let expected = [
        "!macros::threads (start 1)",
        "!hop (start 2)",
        "long",
        "long > !hop (end 2)",
        "!short",
        "!renamed",
        "!macros::threads (end 1)",
    ];
    assert_eq!(log.timeline().paths(), expected);

    let rocprofv3 = preloading(with("threads", &[NEW, OLD]))
        .env("ROCPROFILER_LIBRARY_CTOR", "1")
        .succeed();
    assert_eq!(rocprofv3.timeline(Tool::Roctx).paths()[1], "~hop");
}

#[test]
fn calls_that_the_old_library_lacks_are_left_out() {
    for scenario in ["threads", "paused", "streams"] {
        let outcome = with(scenario, &[OLD])
            .env("GPU_ANNOTATE", "roctx")
            .succeed();
        let timeline = outcome.timeline(Tool::Roctx);
        assert!(outcome.stderr.is_empty() && timeline.is_balanced() && timeline.spans.len() >= 5);
    }
}
