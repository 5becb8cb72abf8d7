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

/// Runs a script that leaves `out.nsys-rep`, and returns its output and all the text in that
/// report and in a full export.
fn output_and_export(text: &str) -> (String, String) {
    let export = "nsys export -t sqlite -q true -o out.sqlite out.nsys-rep >&2";
    let outcome = script(&format!("{text}; {export}")).succeed();
    let bytes = ["out.sqlite", "out.nsys-rep"]
        .map(|name| std::fs::read(outcome.folder().join(name)).unwrap());
    (
        outcome.stdout.clone(),
        String::from_utf8_lossy(&bytes.concat()).into_owned(),
    )
}

/// The command lives long enough for nsys's periodic list of processes to see it. The secrets resemble
/// no other text, so the report's compression leaves them as they are.
#[test]
fn the_profile_has_neither_the_environment_nor_the_arguments() {
    const SECRETS: [&str; 2] = ["Wq7zXk93jfPq", "Zz81Kp4LmVu6"];
    let program = r#"sh -c 'echo "$MY_TOKEN|${EMPTY-unset}|${RANK-unset}|${LD_PRELOAD##*:}|$1|$2|$3"
        $TRACED exit 0 >/dev/null; sleep 3; true' sh --password=Zz81Kp4LmVu6 '' '%p "a"' 2>log"#;
    let setup =
        "export MY_TOKEN='Wq7zXk93jfPq a=b' EMPTY= OMPI_COMM_WORLD_RANK=3 LD_PRELOAD=libm.so.6";
    let (output, files) = output_and_export(&format!(
        "{setup}; $GA run --nsys -o out -- {program}; mv out-rank3.nsys-rep out.nsys-rep
        $GA report --format json out.nsys-rep | grep '\"rank\"'"
    ));
    let mut lines = output.lines();
    assert_eq!(
        lines.next(),
        Some(r#"Wq7zXk93jfPq a=b||unset|libm.so.6|--password=Zz81Kp4LmVu6||%p "a""#)
    );
    assert_line(lines.next().unwrap(), &["rank", "3"]);
    assert_eq!(SECRETS.map(|secret| files.contains(secret)), [false; 2]);

    let plain = "nsys profile -t nvtx -s none --cpuctxsw=none -o out";
    let (_, files) = output_and_export(&format!("{setup}; {plain} {program}"));
    assert_eq!(SECRETS.map(|secret| files.contains(secret)), [true; 2]);
}

#[test]
fn a_profile_that_cannot_be_redacted_is_kept_with_a_warning() {
    let outcome = script(
        r#"cat >nsys <<END
#!/bin/sh
$(command -v nsys) "\$@" || exit
[ \$1 != profile ] || printf 'NVIDIA Tegra Profiler Report 2099' >\$(echo parts-*/*.nsys-rep)
END
        chmod +x nsys; PATH=$PWD:$PATH $GA run --nsys -o out -- true; cat out.nsys-rep"#,
    )
    .succeed();
    assert_eq!(outcome.stdout, "NVIDIA Tegra Profiler Report 2099");
    assert_line(
        &outcome.stderr,
        &["may hold the arguments", "layout is unknown"],
    );
}

#[test]
fn the_process_has_the_programs_name_and_the_words_reach_nsys() {
    for (words, memory) in [("", "false"), ("nodes,memory", "true")] {
        let outcome = script(
            r#"cat >nsys <<END
#!/bin/sh
echo "\$@" >>$PWD/arguments; exec $(command -v nsys) "\$@"
END
            chmod +x nsys; PATH=$PWD:$PATH; $GA run --nsys -o out -- $TRACED exit 0 >/dev/null
            nsys export -t sqlite -q true out.nsys-rep >&2; head -n1 arguments
            sqlite3 out.sqlite "select value from META_DATA_CAPTURE where name = 'COLLECT_GPU_MEMORY_USAGE'""#,
        );
        let outcome = outcome.env("GPU_ANNOTATE", words).succeed();
        let (arguments, setting) = outcome.stdout.split_once('\n').unwrap();
        assert_eq!(
            arguments.contains("--cuda-graph-trace=node"),
            !words.is_empty()
        );
        assert_eq!(setting.trim(), memory);
        let title = &json(outcome.folder().join("out.sqlite"), "")["processes"][0]["title"];
        assert!(traced().ends_with(title.as_str().unwrap()), "{title}");
    }
}

#[test]
fn a_command_that_is_killed_reads_as_cut_off() {
    let outcome = script(
        "mkfifo p; $GA run --nsys -o out -- sh -c '$TRACED hang >p & read -r _ <p; sleep 1; kill -9 $!'",
    );
    let said = outcome.succeed().stderr.clone();
    assert_line(&said, &["Cut off"]);
    assert_line(&said, &["Not all NVTX events might have been collected"]);
    assert!(!said.contains("stood"), "{said}");
}

/// strace holds back nsys's first message to its agent, as a loaded machine can.
#[test]
fn a_stall_while_nsys_starts_does_not_lose_the_run() {
    let outcome = script(
        r#"cat >nsys <<END
#!/bin/sh
[ \$1 = profile ] && stall="strace -f -b execve -o $PWD/calls -e sendto -e inject=sendto:delay_enter=3500ms:when=1"
exec \$stall $(command -v nsys) "\$@"
END
        chmod +x nsys; unset NSYS_CONFIG_DIRECTIVES
        PATH=$PWD:$PATH $GA run --nsys -o out -- sh -c 'echo ${NSYS_CONFIG_DIRECTIVES-unset}'
        grep -q DELAYED calls"#,
    );
    assert_eq!(outcome.succeed().stdout, "unset\n");
}
