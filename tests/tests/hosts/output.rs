//! Tests the kinds of path that `GPU_ANNOTATE_OUTPUT` may name.

use crate::comparison::messages;
use crate::host::{self, Mode, RECORDED};
use gpu_annotate_tests::trace::Trace;
use gpu_annotate_tests::{Outcome, Run};
use std::fs;
use std::os::unix::fs::OpenOptionsExt;

fn recording_to(output: &str, script: &str) -> Run {
    host::prepare(RECORDED, script).env("GPU_ANNOTATE_OUTPUT", output)
}

fn witnesses_in(outcome: &Outcome, name: &str) -> usize {
    let trace = Trace::read(&outcome.folder().join(name));
    trace.timeline.count("witness")
}

#[test]
fn stdout_that_is_appended_to_a_log_is_not_wiped() {
    for output in ["/dev/stdout", "/dev/fd/1", "/proc/self/fd/1"] {
        let outcome = recording_to(output, "redirect:1 witness").succeed();
        let log = fs::read(outcome.folder().join("1.log")).unwrap();
        let appended = log.strip_prefix(b"the host's own data\n").expect(output);
        fs::write(outcome.folder().join("appended"), appended).unwrap();
        assert_eq!(witnesses_in(&outcome, "appended"), 1, "{output}");
    }
}

#[test]
fn a_failed_write_to_stdout_does_not_cut_what_the_host_wrote() {
    let script = "redirect:1 mark flush write:1 limit-file-size:4096 flood:20000 flush";
    let outcome = recording_to("/dev/stdout", script).succeed();
    let log = fs::read(outcome.folder().join("1.log")).unwrap();
    let log = String::from_utf8_lossy(&log);
    assert!(log.starts_with("the host's own data\n") && log.contains("the host's own line\n"));
}

#[test]
fn a_file_that_is_no_trace_is_left_alone() {
    let contents: [&[u8]; 4] = [b"results\n", b"\n", b"\n\x02ab and so on", &[0; 100]];
    for content in contents {
        for output in ["results.csv", "link.pftrace"] {
            let run = recording_to(output, "witness");
            fs::write(run.path("results.csv"), content).unwrap();
            std::os::unix::fs::symlink("results.csv", run.path("link.pftrace")).unwrap();
            let outcome = run.succeed();
            let found = fs::read(outcome.folder().join("results.csv")).unwrap();
            assert_eq!(found, content);
            assert!(outcome.stderr.contains(output), "{}", outcome.stderr);
        }
    }
}

#[test]
fn an_empty_file_or_an_earlier_trace_is_replaced() {
    let earlier = host::run(RECORDED, "witness witness flood:1000");
    let earlier = fs::read(earlier.folder().join("out.pftrace")).unwrap();
    for content in [&[][..], &earlier] {
        let run = recording_to("out.pftrace", "witness");
        fs::write(run.path("out.pftrace"), content).unwrap();
        let outcome = run.succeed();
        assert_eq!(witnesses_in(&outcome, "out.pftrace"), 1);
        assert_eq!(outcome.traces().len(), 1);
    }
}

#[test]
fn an_orphan_does_not_replace_the_file_of_its_parent_or_sibling() {
    for script in [
        "witness flush daemon sleep:300 witness",
        "fork { witness } daemon sleep:300 witness",
        "witness leave { sleep:400 witness }",
        "leave { sleep:400 witness } witness",
        "witness spawn { leave { sleep:400 witness } }",
    ] {
        // The supervisor lacks the setting, so the host is the oldest process of its run.
        let outcome = host::supervised(RECORDED, "env".as_ref())
            .args(["GPU_ANNOTATE_OUTPUT=out.pftrace"])
            .args([host::program(RECORDED, "host")])
            .args([script])
            .succeed();
        assert_eq!(host::count(&outcome, "witness"), 2, "{script}");
    }
}

#[test]
fn a_run_that_follows_at_once_replaces_the_trace() {
    let script =
        r#"for _ in 1 2 3 4 5; do GPU_ANNOTATE_OUTPUT=out.pftrace "$0" "witness fork { }"; done"#;
    let outcome = host::supervised(RECORDED, "sh".as_ref())
        .args(["-c", script])
        .args([host::program(RECORDED, "host")])
        .succeed();
    assert_eq!(host::count(&outcome, "witness"), 1);
}

fn recording_to_named_pipe(script: &str) -> Run {
    let run = recording_to("pipe", script);
    gpu_annotate_tests::cargo::succeed(std::process::Command::new("mkfifo").arg(run.path("pipe")));
    run
}

#[test]
fn a_pipe_whose_reader_stalls_gets_one_message_with_the_loss() {
    let run = recording_to_named_pipe("flood:3000000 flush flush");
    let mut options = fs::File::options();
    options.read(true).custom_flags(libc::O_NONBLOCK);
    let _reader = options.open(run.path("pipe")).unwrap();
    let outcome = run.succeed();
    outcome.complains(&["lost"]);
}

#[test]
fn a_pipe_that_nobody_opens_gets_one_message() {
    let outcome = recording_to_named_pipe("mark flush").succeed();
    outcome.complains(&["pipe"]);
}

#[test]
fn a_pipe_whose_reader_has_left_does_not_end_the_host() {
    for script in ["mark flush", "mark fork { mark flush }"] {
        let script = format!("broken-pipe:1 {script} list-signals");
        let outcome = recording_to("/dev/stdout", &script).succeed();
        assert!(!messages(&outcome).is_empty(), "{script}");
        assert!(!host::notes(&outcome).contains("Ok(13)"), "{script}");
    }
}

#[test]
fn an_output_alone_gets_one_line_with_the_fix() {
    let run = host::prepare(Mode::Idle, "witness").env("GPU_ANNOTATE_OUTPUT", "out.pftrace");
    let outcome = run.succeed();
    outcome.complains(&["GPU_ANNOTATE_OUTPUT", "GPU_ANNOTATE=trace"]);
    assert!(outcome.traces().is_empty());
}

#[test]
fn a_tilde_is_the_home_folder() {
    for output in ["~/t.pftrace", "~/", "~"] {
        let run = recording_to(output, "witness");
        let home = run.path("home");
        fs::create_dir(&home).unwrap();
        let outcome = run.env("HOME", &home).succeed();
        assert_eq!(host::files(&home).len(), 1, "{output}");
        assert_eq!(host::count(&outcome, "witness"), 1, "{output}");
    }
}

#[test]
fn a_new_folder_is_made() {
    for output in ["new/", "new/deeper/"] {
        let outcome = recording_to(output, "witness").succeed();
        assert_eq!(host::files(&outcome.folder().join("new")).len(), 1);
        assert_eq!(host::count(&outcome, "witness"), 1, "{output}");
    }
}

#[test]
fn a_file_in_a_missing_folder_gets_one_line_with_the_cause() {
    let outcome = recording_to("new/t.pftrace", "witness").succeed();
    outcome.complains(&["new/t.pftrace", "No such file or directory"]);
}

#[test]
fn a_name_that_promises_json_gets_one_line_with_the_cause() {
    for output in ["t.json", "t.JSON"] {
        let outcome = recording_to(output, "witness").succeed();
        outcome.complains(&[&output[1..], "protobuf"]);
    }
}
