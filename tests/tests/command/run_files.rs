//! Nothing that `run` has recorded is replaced or dropped in silence.

use crate::support::*;
use gpu_annotate_tests::{Outcome, Run};
use std::path::Path;

/// A script in which `$GA` is the command, and each `$APP` makes three calls of `step`.
fn script(text: &str) -> Run {
    let app = format!("{} ranked", traced().display());
    let shell = Run::program("sh").args(["-c", text]);
    shell
        .env("GA", program())
        .env("APP", app)
        .env("TRACED", traced())
}

fn steps_in(path: &Path) -> u64 {
    number(row(&json(path, ""), "step"), "calls")
}

#[track_caller]
fn assert_left(outcome: &Outcome, names: &[&str], steps: u64) {
    assert_eq!(names_in(outcome.folder()), names, "{}", outcome.stderr);
    assert_eq!(steps_in(outcome.folder()), steps, "{}", outcome.stderr);
}

#[test]
fn a_process_that_begins_after_the_command_is_in_the_trace() {
    for orphan in ["(sleep 0.4; $APP) &", "setsid -f sh -c 'sleep 0.4; $APP &'"] {
        let run = script(r#"$GA run -o t.pftrace -- sh -c "$APP; $ORPHAN""#);
        assert_left(&run.env("ORPHAN", orphan).succeed(), &["t.pftrace"], 6);
    }
}

#[test]
fn a_process_that_begins_after_run_names_its_file() {
    let outcome =
        script("mkfifo go; $GA run -o t.pftrace -- sh -c '$APP; (cat go; $APP) &'; : >go")
            .succeed();
    assert_line(&outcome.stderr, &["still running", ".gpu-annotate-run"]);
    assert_line(&outcome.stderr, &["recording to", ".gpu-annotate-run"]);
    assert_eq!(steps_in(outcome.folder()), 6);
}

#[test]
fn each_rank_keeps_its_file() {
    for (output, names) in [
        ("job.pftrace", ["job-rank0.pftrace", "job-rank1.pftrace"]),
        ("r%r.pftrace", ["r0.pftrace", "r1.pftrace"]),
    ] {
        let ranks = "for r in 0 1; do RANK=$r WORLD_SIZE=2 $GA run -o $OUT -- $APP; done";
        let twice = script(&format!("{ranks}; {ranks}"));
        assert_left(&twice.env("OUT", output).succeed(), &names, 6);
    }
}

#[cfg(feature = "vendor")]
#[test]
fn so_it_does_under_mpirun() {
    let job = "mpirun --allow-run-as-root --oversubscribe -n 3 $GA run -o j.pftrace -- $APP";
    let names = ["j-rank0.pftrace", "j-rank1.pftrace", "j-rank2.pftrace"];
    assert_left(&script(job).succeed(), &names, 9);
}

#[test]
fn the_output_may_be_all_that_the_variable_may() {
    for (output, traces) in [
        ("new/deeper/", "new/deeper/run-*.pftrace"),
        ("old", "old/run-*.pftrace"),
        ("~/t.pftrace", "old/t.pftrace"),
        ("%h-%%.pftrace", "$(uname -n)-%.pftrace"),
        ("p%p.pftrace", "p[0-9]*.pftrace"),
        ("link", "old/target"),
        ("/dev/stdout", "piped"),
    ] {
        let run = script(&format!(
            "mkdir old; ln -s old/target link; HOME=$PWD/old $GA run -o '{output}' -- $APP | cat >piped
            cp {traces} found"
        ));
        assert_eq!(
            steps_in(&run.succeed().folder().join("found")),
            3,
            "{output}"
        );
    }
}

#[test]
fn an_output_that_cannot_be_written_is_refused_before_the_run() {
    let too_long = "x".repeat(300);
    for output in [
        "absent/t", "file/t", "file/", "loop", "dangling", "/proc/t", &too_long,
    ] {
        let run = script(
            "touch file; ln -s loop loop; ln -s absent/t dangling; $GA run -o $OUT -- echo ran",
        );
        let outcome = run.env("OUT", output).finish();
        assert_eq!(
            (outcome.status.code(), &*outcome.stdout),
            (Some(2), ""),
            "{output}"
        );
        outcome.complains(&["cannot write", output]);
    }
}

#[test]
fn runs_that_overlap_are_all_kept() {
    // Each waits until all have begun.
    let runs = "mkdir begun; for n in 1 2 3 4; do
            $GA run -o t.pftrace -- sh -c '$APP; mktemp -p begun
                until [ $(ls begun | wc -l) = 4 ]; do sleep 0.02; done' &
        done; wait";
    for earlier in ["", "$GA run -o t.pftrace -- $APP;"] {
        let outcome = script(&format!("{earlier} {runs}")).succeed();
        assert_eq!(steps_in(outcome.folder()), 12, "{}", outcome.stderr);
        assert_eq!(outcome.stderr.matches("holds another recording").count(), 3);
    }
}

#[test]
fn a_trace_that_is_being_written_stays() {
    let outcome = script(
        "mkfifo p; GPU_ANNOTATE=trace GPU_ANNOTATE_OUTPUT=t.pftrace $TRACED hang >p & read -r _ <p
        $GA run -o t.pftrace -- $APP; kill $!",
    )
    .succeed();
    row(&json(outcome.folder().join("t.pftrace"), ""), "train");
    assert_eq!(steps_in(outcome.folder()), 3);
}

#[test]
fn a_run_that_records_nothing_replaces_nothing() {
    for silent in ["true", "$TRACED vanish", "env GPU_ANNOTATE_FILTER=off $APP"] {
        let outcome = script(&format!(
            "$GA run -o t.pftrace -- $APP; $GA run -o t.pftrace -- {silent}"
        ))
        .succeed();
        assert_line(
            &outcome.stderr,
            &["t.pftrace is still that of an earlier run"],
        );
        assert_left(&outcome, &["t.pftrace"], 3);
    }
}

#[test]
fn a_command_that_empties_the_folder_gets_a_line() {
    for emptying in ["rm -r out", "rm -r out/*", "find out -type f -delete"] {
        for after in ["", "$APP"] {
            let outcome = script(&format!(
                "mkdir out; $GA run -o out/t.pftrace -- sh -c '$APP; {emptying}; {after}'"
            ))
            .succeed();
            assert_line(&outcome.stderr, &["deleted or emptied", "lost"]);
            assert_eq!(
                outcome.folder().join("out/t.pftrace").exists(),
                !after.is_empty()
            );
        }
    }
}

#[test]
fn without_room_for_the_result_the_parts_stay_and_give_the_report() {
    // Only `run` has the limit.
    let outcome = script(
        "ulimit -S -f 8; $GA run -o t.pftrace -- sh -c 'ulimit -f unlimited; $TRACED flood 10000'",
    )
    .succeed();
    assert_line(&outcome.stderr, &["1000", "step"]);
    assert_line(&outcome.stderr, &["cannot write t.pftrace", "too large"]);
    assert_line(&outcome.stderr, &["stays in", ".gpu-annotate-run"]);
    let names = names_in(outcome.folder());
    let [parts] = &names[..] else {
        panic!("{names:?}")
    };
    assert_eq!(names_in(&outcome.folder().join(parts)).len(), 1);
    assert_eq!(steps_in(outcome.folder()), 1000);
}

#[test]
fn without_nsys_the_command_does_not_run() {
    let outcome = command("run --nsys -- /bin/echo ran")
        .env("PATH", "/absent")
        .finish();
    assert_eq!((outcome.status.code(), &*outcome.stdout), (Some(2), ""));
    outcome.complains(&["`nsys` on PATH"]);
    assert_eq!(names_in(outcome.folder()), [""; 0]);
}
