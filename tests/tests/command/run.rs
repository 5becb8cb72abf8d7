//! `run`, however its command ends.

use crate::support::*;
use gpu_annotate_tests::{Build, Outcome, Run};
use serde_json::Value;
use std::io::{BufRead, BufReader, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, ChildStdout, Stdio};

fn run(program: &str) -> Run {
    command("run -o out.pftrace --")
        .args([traced()])
        .args([program])
}

/// With `$0` for the program `traced`.
fn run_script(script: &str) -> Run {
    command("run -o out.pftrace -- sh -c")
        .args([script])
        .args([traced()])
}

/// The report on the one file that the run has left.
fn left_by(outcome: &Outcome) -> Value {
    assert_eq!(
        names_in(outcome.folder()),
        ["out.pftrace"],
        "{}",
        outcome.stderr
    );
    json(outcome.folder().join("out.pftrace"), "")
}

/// A run in a process group of its own, as a shell's job is.
struct Job {
    child: Child,
    stdout: BufReader<ChildStdout>,
    run: Run,
}

impl Job {
    fn start(mut run: Run) -> Self {
        let command = run.command.process_group(0);
        let mut child = command
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let stdout = BufReader::new(child.stdout.take().unwrap());
        Self { child, stdout, run }
    }

    fn next_line(&mut self) -> String {
        let mut line = String::new();
        self.stdout.read_line(&mut line).unwrap();
        line.trim().into()
    }

    fn pid(&self) -> i32 {
        self.child.id() as i32
    }
}

fn kill(pid: i32, signal: i32) {
    // SAFETY: takes plain numbers.
    assert_eq!(unsafe { libc::kill(pid, signal) }, 0);
}

#[test]
fn output_and_status_are_the_commands_own() {
    let outcome = run("exit").args(["3"]).finish();
    assert_eq!(outcome.status.code(), Some(3));
    assert_eq!(outcome.stdout, "the program's own output\n");
    assert_line(&outcome.stderr, &["3", "layer {layer}"]);
    assert_line(&outcome.stderr, &["the trace is out.pftrace"]);
    assert!(
        !outcome.stderr.contains("recording to"),
        "{}",
        outcome.stderr
    );
    assert_eq!(left_by(&outcome)["processes"][0]["ending"], "closed");
}

#[test]
fn a_signal_leaves_the_trace_and_shows_where_threads_stood() {
    enum Target {
        Group,
        Run,
        Program,
    }
    for (target, signal) in [
        (Target::Group, libc::SIGINT),
        (Target::Run, libc::SIGTERM),
        (Target::Run, libc::SIGHUP),
        (Target::Program, libc::SIGKILL),
    ] {
        let mut job = Job::start(run("hang"));
        let program = job.next_line().replace("hanging ", "").parse().unwrap();
        match target {
            Target::Group => kill(-job.pid(), signal),
            Target::Run => kill(job.pid(), signal),
            Target::Program => kill(program, signal),
        }
        let output = job.child.wait_with_output().unwrap();
        assert_eq!(output.status.signal(), Some(signal));
        let report = String::from_utf8(output.stderr).unwrap();
        for part in ["Cut off", "      all-reduce", "read batch 7"] {
            assert_line(&report, &[part]);
        }
        assert_eq!(names_in(&job.run.path("")), ["out.pftrace"]);
    }
}

#[test]
fn a_crash_leaves_the_trace() {
    let outcome = run("crash").finish();
    assert_eq!(outcome.status.signal(), Some(libc::SIGSEGV));
    let process = &left_by(&outcome)["processes"][0];
    assert_eq!(process["open"][0]["ranges"][0]["name"], "doomed");
}

#[test]
fn ctrl_c_reaches_the_command_once() {
    let script = "trap 'echo interrupted' INT; trap 'exit 7' TERM; echo ready
        i=0; while [ $i -lt 2000 ]; do sleep 0.1; i=$((i + 1)); done";
    let mut job = Job::start(run_script(script));
    assert_eq!(job.next_line(), "ready");
    // While `run` is stopped, the command has the signal first, and a second could not merge with it.
    kill(job.pid(), libc::SIGSTOP);
    kill(-job.pid(), libc::SIGINT);
    assert_eq!(job.next_line(), "interrupted");
    kill(job.pid(), libc::SIGCONT);
    kill(job.pid(), libc::SIGTERM);
    let mut rest = String::new();
    job.stdout.read_to_string(&mut rest).unwrap();
    assert_eq!((&*rest, job.child.wait().unwrap().code()), ("", Some(7)));
}

#[test]
fn the_command_starts_as_under_env() {
    let look = "grep -E ^Sig(Ign|Blk) /proc/self/status";
    let setup = r#"echo 'echo no shebang; exit 5' >script; echo 'exec "$@" <&-' >without-input
        chmod +x script without-input; touch data; exec "$@""#;
    let run = format!("{} run --", program().display());
    for (before, command) in [
        ("env", look),
        ("env --ignore-signal=PIPE", look),
        ("env --ignore-signal=HUP,CHLD,XFSZ", look),
        ("env --block-signal=CHLD,TERM", look),
        ("env", "./script"),
        ("env", "./data"),
        ("env", "./absent"),
        ("./without-input", "test -e /proc/self/fd/0"),
    ] {
        let [alone, recorded] = ["env", &run].map(|launcher| {
            let words = [before, launcher, command].join(" ");
            let shell = Run::program("sh").args(["-c", setup, "sh"]);
            let outcome = shell.args(words.split(' ')).finish();
            (outcome.status, outcome.stdout)
        });
        assert_eq!(recorded, alone, "{before} {command}");
    }
}

#[test]
fn all_processes_are_in_one_trace() {
    let script =
        r#"cd / && "$0" fork && for r in 0 1; do RANK=$r WORLD_SIZE=2 "$0" ranked & done; wait"#;
    let outcome = run_script(script).env("GPU_ANNOTATE", "summary").succeed();
    let report = left_by(&outcome);
    assert_eq!(report["processes"].as_array().unwrap().len(), 5);
    assert_eq!(row(&report, "model: traced::forward")["calls"], 2);
    assert_eq!(row(&report, "step")["ranks"]["count"], 2);
    assert_eq!(
        outcome.stderr.matches("Median").count(),
        1,
        "{}",
        outcome.stderr
    );
}

#[test]
fn a_process_that_lives_on_keeps_its_file() {
    let outcome =
        run_script(r#"mkfifo p; "$0" hang >p 2>&- & read -r _ pid <p; echo $pid"#).succeed();
    kill(outcome.stdout.trim().parse().unwrap(), libc::SIGKILL);
    assert_line(
        &outcome.stderr,
        &["1 process is still recording into", ".gpu-annotate-run"],
    );
    assert_line(&outcome.stderr, &["read batch 7"]);
}

#[test]
fn any_folder_and_no_name_will_do() {
    let mut run = command("run").args([traced()]).args(["ranked"]);
    let folder = run.path("50%p off");
    std::fs::create_dir(&folder).unwrap();
    run.command.current_dir(&folder);
    let _outcome = run.succeed();
    let names = names_in(&folder);
    assert!(
        names.len() == 1 && names[0].starts_with("run-"),
        "{names:?}"
    );
    assert_eq!(row(&json(&folder, ""), "step")["calls"], 3);
}

#[test]
fn if_nothing_was_recorded_it_says_why() {
    let off = command("run --")
        .args([Build::Off.file("traced")])
        .args(["ranked"]);
    for (run, cause) in [
        (
            off,
            "has no recorder; build it with gpu-annotate's cargo feature `trace`",
        ),
        (run("flood"), "no annotation ran"),
        (run("vanish"), "cut off"),
        (
            run("ranked").env("GPU_ANNOTATE_FILTER", "off"),
            "GPU_ANNOTATE_FILTER=off",
        ),
        (
            run("ranked").env("GPU_ANNOTATE", "standby"),
            "GPU_ANNOTATE=standby",
        ),
        (run_script("exit 9"), "failed (exit status: 9)"),
        (run_script(r#"env -i "$0" ranked"#), "not passed on"),
    ] {
        let outcome = run.finish();
        assert_line(&outcome.stderr, &["nothing was recorded", cause]);
        assert_eq!(names_in(outcome.folder()), [""; 0]);
    }
    let missing = command("run -- ./absent").finish();
    assert_eq!(missing.status.code(), Some(127));
    missing.complains(&["cannot run ./absent"]);
}

#[cfg(feature = "vendor")]
#[test]
fn it_works_around_mpirun_and_python() {
    let mpirun = "mpirun --allow-run-as-root --oversubscribe -n 3";
    let outcome = command(&format!("run -o out.pftrace -- {mpirun}")).args([traced()]);
    let report = left_by(&outcome.args(["ranked"]).succeed());
    assert_eq!(row(&report, "step")["ranks"]["count"], 3);

    let script =
        "import subprocess, sys\nfor _ in range(2): subprocess.run([sys.argv[1], 'ranked'])";
    let outcome = command("run -o out.pftrace -- python3 -c")
        .args([script])
        .args([traced()]);
    assert_eq!(row(&left_by(&outcome.succeed()), "step")["calls"], 6);
}

#[cfg(feature = "vendor")]
#[test]
fn it_works_around_cargo_run() {
    use gpu_annotate_tests::cargo::{scratch, succeed};
    let folder = tempfile::tempdir().unwrap();
    let report = |features: &[&str]| {
        let mut run = std::process::Command::new(program());
        run.args([
            "run",
            "--",
            env!("CARGO"),
            "run",
            "--profile=checked",
            "--bin=traced",
        ])
        .arg("--manifest-path")
        .arg(gpu_annotate_tests::repository("tests/programs/Cargo.toml"))
        .args(features)
        .args(["--", "ranked"]);
        // A folder of its own, since other tests take their programs from the usual one.
        succeed(
            run.current_dir(&folder)
                .env("CARGO_TARGET_DIR", scratch().join("cargo-run")),
        )
        .1
    };
    assert_line(
        &report(&[]),
        &["nothing was recorded", "--features gpu-annotate/trace"],
    );
    assert_line(
        &report(&["--features", "gpu-annotate/trace"]),
        &["3", "step"],
    );
}
