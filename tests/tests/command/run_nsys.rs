//! `run --nsys`, with the real nsys.

use crate::support::*;
use gpu_annotate_tests::{Build, Run, vendor_tool};

/// A script in which `$GA` is the command.
fn script(text: &str) -> Run {
    let nsys = vendor_tool("NSYS");
    let path = format!("{}:/usr/bin:/bin", nsys.parent().unwrap().display());
    let shell = Run::program("sh").args(["-c", text]).env("PATH", path);
    shell.env("GA", program()).env("TRACED", traced())
}

#[test]
fn it_keeps_the_profile_and_prints_the_report() {
    let run = script("mkdir '5%p'; cd 5*; $GA run --nsys -o out -- $TRACED exit 3");
    let outcome = run.env("GPU_ANNOTATE", "off").finish();
    assert_eq!(outcome.status.code(), Some(3), "{}", outcome.stderr);
    assert_eq!(outcome.stdout, "the program's own output\n");
    assert_line(&outcome.stderr, &["3", "model: layer {}"]);
    assert_line(&outcome.stderr, &["the profile is out.nsys-rep"]);
    assert_eq!(names_in(&outcome.folder().join("5%p")), ["out.nsys-rep"]);
}

#[test]
fn the_command_has_its_own_streams_and_says_why_it_is_silent() {
    let run = script(
        r#"echo input | $GA run --nsys -- sh -c 'cat; test -f /dev/stdout && echo file; $0 ranked' $OFF >out; cat out"#,
    );
    let outcome = run.env("OFF", Build::Off.file("traced")).succeed();
    assert_eq!(outcome.stdout, "input\nfile\n");
    assert_line(&outcome.stderr, &["nothing was recorded", "feature `nvtx`"]);
}

#[test]
fn a_signal_ends_the_command_and_leaves_the_profile() {
    let outcome = script(
        "mkfifo p; $GA run --nsys -o out -- $TRACED hang >p & read -r _ <p; kill $!; wait $!; echo $?
        $GA run --nsys -o out -- ./absent; echo $?; $GA report out.nsys-rep",
    )
    .succeed();
    assert!(
        outcome.stdout.starts_with("143\n127\n"),
        "{}",
        outcome.stdout
    );
    assert_line(&outcome.stdout, &["3", "model: layer {}"]);
}
