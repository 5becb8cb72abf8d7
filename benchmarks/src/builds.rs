//! Measures what annotations add to a build: CPU time, crates and binary size.

use crate::support::{cargo, dependency, median, project, table};
use std::path::Path;

const FUNCTIONS: usize = 1000;

/// Builds the package. Returns the CPU seconds of cargo and its children, and cargo's messages.
fn build(folder: &Path, profile: &str) -> (f64, String) {
    let used = || {
        // SAFETY: all zeroes is a valid record, and the pointer is valid.
        let usage = unsafe {
            let mut usage = std::mem::zeroed();
            libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage);
            usage
        };
        [usage.ru_utime, usage.ru_stime]
            .iter()
            .map(|time| time.tv_sec as f64 + time.tv_usec as f64 / 1e6)
            .sum::<f64>()
    };
    let before = used();
    let messages = cargo(
        folder,
        &format!("build --profile {profile} --config build.incremental=false"),
    );
    (used() - before, messages)
}

fn clean_builds() {
    table(
        "A clean build of an empty program",
        &["Profile", "Library", "Crates", "CPU seconds", "Ratio"],
    );
    for profile in ["dev", "release"] {
        let mut peer = None;
        for (name, dependency) in [
            ("nvtx 2.0", "nvtx = '2.0'".into()),
            ("gpu-annotate, nvtx", dependency(&["nvtx"])),
        ] {
            let folder = tempfile::tempdir().unwrap();
            project(folder.path(), &dependency, "fn main() {}");
            cargo(folder.path(), "fetch");
            let (seconds, messages) = build(folder.path(), profile);
            let (crates, ratio) = (
                messages.matches("Compiling").count() - 1,
                seconds / *peer.get_or_insert(seconds),
            );
            println!("| {profile} | {name} | {crates} | {seconds:.1} | {ratio:.2} |");
        }
    }
}

fn many_functions(attribute: &str, prelude: &str) -> String {
    let function = |n| {
        format!(
            "{attribute} #[inline(never)] fn f{n}(x: u64) -> u64 {{ std::hint::black_box(x) + {n} }}\n"
        )
    };
    let calls: String = (0..FUNCTIONS).map(|n| format!("f{n},")).collect();
    let main =
        format!("fn main() {{ {prelude} for f in [{calls}] {{ std::hint::black_box(f(1)); }} }}");
    (0..FUNCTIONS).map(function).chain([main]).collect()
}

fn annotated_functions() {
    let columns = [
        "Profile",
        "Attribute",
        "CPU seconds",
        "Ratio",
        "KiB",
        "Ratio",
    ];
    table("Added to a crate by 1,000 annotated functions", &columns);
    // Both sides of each comparison have one annotation in `main`, so the library's own code
    // cancels out.
    let variants = [
        (
            "#[instrument(skip_all)]",
            "#[tracing::instrument(skip_all)]",
            "tracing = '0.1'".into(),
            "tracing::info_span!(\"x\");",
        ),
        (
            "#[range], on",
            "#[gpu_annotate::range]",
            dependency(&["nvtx"]),
            "gpu_annotate::scope!(\"x\");",
        ),
        (
            "#[range], off",
            "#[gpu_annotate::range]",
            dependency(&[]),
            "",
        ),
    ];
    for (profile, output) in [("dev", "debug"), ("release", "release")] {
        let mut peer = None;
        for (name, attribute, dependency, prelude) in &variants {
            let folder = tempfile::tempdir().unwrap();
            let measure = |attribute| {
                let seconds = median((0..5).map(|_| {
                    project(
                        folder.path(),
                        dependency,
                        &many_functions(attribute, prelude),
                    );
                    build(folder.path(), profile).0
                }));
                let program = folder.path().join("target").join(output).join("app");
                (seconds, program.metadata().unwrap().len() as f64 / 1024.0)
            };
            let (plain, annotated) = (measure(""), measure(attribute));
            let (seconds, size) = (annotated.0 - plain.0, annotated.1 - plain.1);
            let (peer_seconds, peer_size) = *peer.get_or_insert((seconds, size));
            let ratios = (seconds / peer_seconds, size / peer_size);
            println!(
                "| {profile} | `{name}` | {seconds:.2} | {:.2} | {size:.0} | {:.2} |",
                ratios.0, ratios.1
            );
        }
    }
}

pub fn run() {
    clean_builds();
    annotated_functions();
}
