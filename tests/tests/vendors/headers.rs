//! Our side of NVTX's and CUDA's binary interfaces against NVIDIA's headers.

use gpu_annotate_sys::nvtx::abi::{CONSTANTS, LAYOUTS};
use gpu_annotate_tests::{Outcome, Run, cargo, repository};
use std::fmt::Write;
use std::path::PathBuf;
use std::sync::LazyLock;

fn compiler() -> Run {
    Run::program("cc")
        .args("-std=gnu2x -Wall -Wextra -Werror -isystem".split(' '))
        .args([gpu_annotate_tests::vendor_tool("NVTX_INCLUDE")])
}

/// The path of the library that is built from `tool.c`.
pub static TOOL: LazyLock<PathBuf> = LazyLock::new(|| {
    let library = cargo::scratch().join(format!("header-tool-{}.so", std::process::id()));
    std::fs::create_dir_all(cargo::scratch()).unwrap();
    compiler()
        .args(["-shared", "-fPIC", "-g", "-o"])
        .args([&library, &repository("tests/tests/vendors/tool.c")])
        .succeed();
    library
});

/// Compiles an assertion that each C expression has its value.
fn compare(facts: &[(String, u64)]) -> Outcome {
    let mut source = format!(
        "#include \"{}\"\n#include <nvtx3/nvToolsExtCuda.h>\n",
        repository("tests/tests/vendors/tool.c").display()
    );
    for (expression, value) in facts {
        writeln!(
            source,
            "_Static_assert(({expression}) == {value}u, \"{expression}\");"
        )
        .unwrap();
    }
    let run = compiler()
        .args(["-fsyntax-only", "facts.c", "-isystem"])
        .args([gpu_annotate_tests::vendor_tool("CUDA_INCLUDE")]);
    std::fs::write(run.path("facts.c"), source).unwrap();
    run.finish()
}

#[test]
fn constants_and_layouts_are_those_of_the_headers() {
    let mut facts: Vec<_> = CONSTANTS
        .iter()
        .chain(gpu_annotate_sys::cuda::CONSTANTS)
        .map(|(name, value)| (name.to_string(), *value))
        .collect();
    for (name, size, fields) in LAYOUTS {
        facts.push((format!("sizeof({name})"), *size as u64));
        for (field, offset, size) in *fields {
            facts.push((format!("offsetof({name}, {field})"), *offset as u64));
            facts.push((format!("sizeof((({name} *)0)->{field})"), *size as u64));
        }
    }
    let outcome = compare(&facts);
    assert!(outcome.status.success(), "{}", outcome.stderr);

    facts[0].1 += 1;
    assert!(compare(&facts).stderr.contains("static assertion failed"));
}

/// Returns the tool's output lines that start with one of these words.
fn calls(scenario: &str, words: &str) -> Vec<String> {
    let stderr = Run::scenario(scenario)
        .env("NVTX_INJECTION64_PATH", &*TOOL)
        .succeed()
        .stderr;
    stderr
        .lines()
        .filter(|line| words.split(' ').any(|word| line.starts_with(word)))
        .map(String::from)
        .collect()
}

#[test]
fn resources_and_locks() {
    assert_eq!(
        calls("objects", ""),
        [
            "resource locks mutex 0x50",
            "sync locks queue",
            "acquire queue",
            "failure queue",
            "acquire queue",
            "success queue",
            "release queue",
            "destroy queue",
            "destroy mutex"
        ]
    );
}

#[test]
fn memory_regions() {
    assert_eq!(
        calls("allocations", "register name unregister")[..7],
        [
            "register memory 0x1000 1024",
            "name memory 0x1000 block",
            "register memory 0x2000 1024",
            "name memory 0x2000 A",
            "unregister memory 0x1000",
            "unregister memory 0x2000",
            "register memory 0x4000 10"
        ]
    );
}

#[test]
fn counters_with_their_units() {
    assert_eq!(
        calls("counters", ""),
        [
            "counter server/queue depth in requests",
            "sample server 3",
            "sample server -1",
            "sample server 5",
            "counter default/loss in no unit",
            "sample default 0.25",
            "counter server/gpu 1 in bytes",
            "sample server 4096"
        ]
    );
}

#[test]
fn names_of_cuda_objects() {
    assert_eq!(
        calls("streams", "stream device context event"),
        [
            "stream 0x1000 copies",
            "device 1 nvidia",
            "context 0x30 context",
            "event 0x40 event"
        ]
    );
}
