//! The recorder's files, faults and summary.

use gpu_annotate_tests::trace::Trace;
use gpu_annotate_tests::{Build, Outcome, Run, Tool, sorted};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;

fn recording(scenario: &str, output: &str) -> Run {
    Run::scenario(scenario)
        .env("GPU_ANNOTATE", "trace")
        .env("GPU_ANNOTATE_OUTPUT", output)
}

fn file_names(outcome: &Outcome) -> Vec<String> {
    outcome
        .traces()
        .iter()
        .map(|path| path.file_name().unwrap().to_str().unwrap().into())
        .collect()
}

#[test]
fn the_file_is_complete_however_the_program_ends() {
    let expected = [
        "!from an ended thread",
        "still running",
        "~open",
        "main",
        "main > !last",
    ];
    for (build, how) in [
        (Build::On, "return"),
        (Build::On, "exit"),
        (Build::On, "thread-exit"),
        (Build::On, "panic"),
        (Build::AbortLto, "panic"),
        (Build::AbortLto, "exit"),
    ] {
        let outcome = Run::built(build, "ending")
            .args([how])
            .under(Tool::Recorder)
            .finish();
        let timeline = outcome.timeline(Tool::Recorder);
        assert_eq!(
            (timeline.paths(), outcome.status.success()),
            (expected.map(String::from).to_vec(), how != "panic"),
            "{build:?} {how}"
        );
        assert_eq!(timeline.get("still running").values(), "unfinished=true");
    }
}

#[test]
fn after_a_kill_all_that_is_a_second_old_or_flushed_is_there() {
    for how in ["kill", "flush"] {
        let outcome = Run::scenario("ending")
            .args([how])
            .under(Tool::Recorder)
            .finish();
        assert_eq!(outcome.status.code(), None);
        assert_eq!(
            outcome.timeline(Tool::Recorder).paths(),
            [
                "!from an ended thread",
                "still running (open)",
                "~open (open)",
                "main (open)",
                "main > !last"
            ]
        );
    }
}

#[test]
fn times_are_wall_clock_times() {
    let outcome = Run::scenario("rank").under(Tool::Recorder).succeed();
    let bounds: Vec<u64> = outcome
        .stdout
        .split_whitespace()
        .map(|time| time.parse().unwrap())
        .collect();
    let (timeline, slack) = (outcome.timeline(Tool::Recorder), 100_000);
    let work = timeline.get("work");
    assert!(
        bounds[0] - slack <= work.begin
            && work.end.unwrap() <= bounds[1] + slack
            && work.duration() >= 5_000_000 - slack,
        "{work:?} {bounds:?}"
    );
}

#[test]
fn the_summary_is_data_and_a_table_and_writes_no_file() {
    let outcome = Run::scenario("figures")
        .env("GPU_ANNOTATE", "summary")
        .succeed();
    let rows: Vec<Vec<_>> = outcome
        .stderr
        .lines()
        .skip(1)
        .map(|line| {
            line.split("  ")
                .map(str::trim)
                .filter(|cell| !cell.is_empty())
                .collect()
        })
        .collect();
    assert_eq!(
        rows[0],
        [
            "Calls", "Total", "Self", "Share", "Mean", "Median", "p99", "Max", "Name"
        ]
    );
    assert_eq!(
        rows[1..]
            .iter()
            .map(|row| (row[0], row[row.len() - 1]))
            .collect::<Vec<_>>(),
        [("1", "d: outer"), ("5", "inner {i}"), ("5", "tick")]
    );
    assert!(outcome.traces().is_empty());
}

#[test]
fn one_line_names_the_file_and_the_default_name_is_new() {
    let outcome = Run::scenario("boot").env("GPU_ANNOTATE", "trace").succeed();
    let [file] = &outcome.traces()[..] else {
        panic!()
    };
    assert_eq!(
        outcome.stderr,
        format!(
            "gpu-annotate: recording to {}; open it at https://ui.perfetto.dev\n",
            file.display()
        )
    );

    // The shell keeps its process id through `exec`, as if that had come round again.
    let script = "echo earlier > scenarios-$$.pftrace; exec \"$0\" boot";
    let again = Run::program("sh")
        .args(["-c", script])
        .args([Build::On.file("scenarios")])
        .env("GPU_ANNOTATE", "trace")
        .succeed();
    assert_eq!(
        sorted(
            again
                .traces()
                .iter()
                .map(|file| std::fs::read(file).unwrap() == b"earlier\n")
        ),
        [false, true]
    );
}

#[test]
fn a_chosen_name_replaces_an_earlier_run() {
    let first = recording("names", "out.pftrace").succeed();
    for _ in 0..2 {
        recording("boot", first.folder().join("out.pftrace").to_str().unwrap()).succeed();
    }
    assert_eq!(
        (first.traces().len(), first.timeline(Tool::Recorder).paths()),
        (1, vec!["!boot".into()])
    );
}

#[test]
fn ranks_have_files_of_their_own() {
    for variable in [
        "OMPI_COMM_WORLD_RANK",
        "PMI_RANK",
        "PMIX_RANK",
        "SLURM_PROCID",
        "RANK",
    ] {
        assert_eq!(
            file_names(
                &recording("boot", "'r%r-100%%-%s.pftrace'")
                    .env(variable, "3")
                    .succeed()
            ),
            ["r3-100%-%s.pftrace"]
        );
        assert_eq!(
            file_names(
                &recording("boot", "out.pftrace")
                    .env(variable, "0")
                    .succeed()
            ),
            ["out-rank0.pftrace"]
        );
    }
    assert_eq!(
        file_names(
            &recording("boot", "%r.pftrace")
                .env("SLURM_PROCID", "1")
                .env("RANK", "9")
                .succeed()
        ),
        ["9.pftrace"]
    );
    assert_eq!(
        file_names(
            &recording("boot", "out.pftrace")
                .env("SLURM_PROCID", "0")
                .env("SLURM_NTASKS", "1")
                .succeed()
        ),
        ["out.pftrace"]
    );

    let outcome = recording("boot", "%h-%p.pftrace")
        .env("GPU_ANNOTATE", "auto,trace")
        .under(Tool::Nvtx)
        .succeed();
    let host = std::fs::read_to_string("/proc/sys/kernel/hostname").unwrap();
    assert_eq!(
        file_names(&outcome),
        [format!(
            "{}-{}.pftrace",
            host.trim(),
            outcome.log("nvtx").calls[0].pid
        )]
    );
}

#[test]
fn children_that_inherit_the_setting_have_files_of_their_own() {
    let outcome = recording("children", "out.pftrace").succeed();
    let marks = outcome
        .traces()
        .into_iter()
        .flat_map(|file| Trace::read(&file).timeline.paths());
    assert_eq!(sorted(marks), ["!boot", "!boot", "!boot", "!parent"]);
}

#[test]
fn a_place_that_cannot_be_written_gets_one_message_and_the_summary_survives() {
    for (path, cause) in [
        ("missing/out.pftrace", "No such file"),
        ("/dev/full", "No space left"),
    ] {
        let outcome = recording("flood 100000", path).succeed();
        outcome.complains(&[path, cause]);
        assert_eq!(outcome.stderr.lines().count(), 1);
        assert!(
            recording("flood 100000", path)
                .env("GPU_ANNOTATE", "trace,summary")
                .succeed()
                .stderr
                .contains(" 100000 ")
        );
    }
}

#[test]
fn a_name_that_ends_in_a_slash_is_a_folder_and_is_made() {
    let outcome = recording("boot", "new/").succeed();
    let folder = std::fs::read_dir(outcome.folder().join("new")).unwrap();
    let marks = folder.flat_map(|entry| Trace::read(&entry.unwrap().path()).timeline.paths());
    assert_eq!(sorted(marks), ["!boot"]);
}

#[test]
fn a_disk_that_fills_leaves_whole_packets() {
    let outcome = recording("flood 100000", "out.pftrace")
        .limit(libc::RLIMIT_FSIZE as _, 1_000_000)
        .succeed();
    outcome.complains(&["out.pftrace", "File too large"]);
    assert!(outcome.timeline(Tool::Recorder).count("flood") > 10_000);
}

#[test]
fn a_slow_pipe_loses_nothing_and_a_closed_one_gets_one_message() {
    let with_pipe = || {
        let run = recording("flood 200000", "pipe");
        let path = std::ffi::CString::new(run.path("pipe").as_os_str().as_bytes()).unwrap();
        // SAFETY: the path is a C string.
        assert_eq!(unsafe { libc::mkfifo(path.as_ptr(), 0o600) }, 0);
        run
    };
    with_pipe()
        .succeed()
        .complains(&["pipe", "No such device or address"]);

    for most in [u64::MAX, 1000] {
        let run = with_pipe();
        // Opening for writing too does not wait, and the end comes when that is closed.
        let both = std::fs::File::options()
            .read(true)
            .write(true)
            .open(run.path("pipe"))
            .unwrap();
        let pipe = std::fs::File::open(run.path("pipe")).unwrap();
        let reader = std::thread::spawn(move || {
            let (mut bytes, mut pipe) = (vec![0], pipe.take(most));
            pipe.read_exact(&mut bytes).unwrap();
            drop(both);
            std::thread::sleep(std::time::Duration::from_millis(500));
            pipe.read_to_end(&mut bytes).unwrap();
            bytes
        });
        let (outcome, bytes) = (run.succeed(), reader.join().unwrap());
        if most == 1000 {
            outcome.complains(&["pipe", "Broken pipe"]);
        } else {
            std::fs::write(outcome.folder().join("out.pftrace"), bytes).unwrap();
            assert_eq!(outcome.timeline(Tool::Recorder).count("flood"), 200_000);
        }
    }
}
