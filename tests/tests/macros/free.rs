//! Off costs nothing, and idle allocates nothing. Each comparison is shown to fail when on.

use gpu_annotate_tests::cargo::{cargo, succeed};
use gpu_annotate_tests::rustc::{OFF, OFF_IN_RELEASE, ON, compile};
use gpu_annotate_tests::{Build, Run, Tool};
use std::collections::BTreeMap;

/// Returns the file's assembly, with symbols and labels numbered in order of appearance.
fn assembly(file: &str, library: &str, flags: &str) -> Vec<String> {
    let compiled = compile(
        file,
        library,
        &format!("-Copt-level=3 -Ccodegen-units=1 --emit=asm {flags}"),
    )
    .clean();
    let (text, mut symbols) = (
        std::fs::read_to_string(&compiled.output).unwrap(),
        Vec::new(),
    );
    let is_separator = |c: char| !c.is_alphanumeric() && !"_.$".contains(c);
    let mut number = |word: &str| {
        if !["_ZN", "_R", ".L"].iter().any(|start| word.contains(start)) {
            return word.to_owned();
        }
        symbols.extend((!symbols.contains(&word.to_owned())).then(|| word.to_owned()));
        format!(
            "symbol{}",
            symbols.iter().position(|symbol| symbol == word).unwrap()
        )
    };
    let lines = text
        .lines()
        .filter(|line| !line.trim().starts_with(".file"));
    lines
        .map(|line| {
            line.split(is_separator)
                .map(&mut number)
                .collect::<Vec<_>>()
                .join(" ")
        })
        .collect()
}

#[test]
fn off_is_the_machine_code_of_the_plain_source() {
    let plain = assembly("free.rs", OFF, "");
    for library in [OFF, OFF_IN_RELEASE] {
        let annotated = assembly("free.rs", library, "--cfg annotate");
        assert_eq!(
            annotated.iter().zip(&plain).find(|(a, b)| a != b),
            None,
            "{library}"
        );
        assert_eq!(annotated.len(), plain.len());
    }
    assert!(assembly("free.rs", ON, "--cfg annotate") != plain);
}

#[test]
fn off_leaves_small_functions_free_to_inline_across_crates() {
    // rustc leaves such a function to its callers, and emits no code for it.
    let emits = |library| {
        assembly("library.rs", library, "--crate-type=lib")
            .iter()
            .any(|line| line.contains("ret"))
    };
    assert_eq!((emits(OFF), emits(ON)), (false, true));
}

#[test]
fn off_keeps_future_sizes_and_leaves_no_names() {
    for optimisation in ["-Copt-level=0", "-Copt-level=3"] {
        let facts = |library, flags| {
            let program = compile("free.rs", library, &format!("{optimisation} {flags}")).clean();
            let sizes = Run::program(&program.output).succeed().stdout;
            let has_names = std::fs::read(&program.output)
                .unwrap()
                .windows(7)
                .any(|bytes| bytes == b"SECRET ");
            (
                sizes
                    .split_whitespace()
                    .map(|size| size.parse().unwrap())
                    .collect::<Vec<usize>>(),
                has_names,
            )
        };
        let (plain, (off, off_has_names), (on, on_has_names)) = (
            facts(OFF, "").0,
            facts(OFF, "--cfg annotate"),
            facts(ON, "--cfg annotate"),
        );
        assert_eq!(off, plain);
        // Without optimisation, the arguments of the plain API's functions are still passed.
        assert!(on_has_names && (!off_has_names || optimisation.ends_with('0')));
        // On, each level of a chain adds a few words.
        assert!(
            plain[0] < on[0] && on[0] < on[1] && on[1] < on[2] && on[2] - plain[2] <= 3 * 8 * 8,
            "{plain:?} {on:?}"
        );
    }
}

#[test]
fn off_needs_neither_std_nor_an_allocator() {
    let flags = "--crate-type=staticlib -Cpanic=abort";
    compile("no_std.rs", OFF, flags).clean();
    compile(
        "no_std.rs",
        OFF_IN_RELEASE,
        &format!("{flags} --cfg allocator"),
    )
    .clean();
    assert!(
        compile("no_std.rs", ON, flags)
            .rendered
            .contains("panic_impl")
    );
}

#[test]
fn off_in_release_is_on_with_debug_assertions() {
    let program = compile("uses.rs", "--features nvtx,off-in-release", "").clean();
    assert_eq!(
        Run::program(&program.output)
            .under(Tool::Nvtx)
            .succeed()
            .stdout,
        "4\n"
    );
}

/// Returns the packages that a build with these features compiles, each with its own features.
fn compiled(features: &str) -> BTreeMap<String, String> {
    let tree = "tree -p gpu-annotate -e normal,build --prefix none --no-dedupe --format {p}|{f} --features";
    let (tree, _) = succeed(cargo().args(tree.split(' ')).arg(features));
    let package = |line: &str| {
        let (name, _) = line.split_once(' ').unwrap();
        (name.into(), line.rsplit('|').next().unwrap().into())
    };
    tree.lines().map(package).collect()
}

#[test]
fn off_depends_on_the_macros_and_the_plain_values_alone() {
    let ours = ["gpu-annotate", "gpu-annotate-macros", "gpu-annotate-types"];
    let for_the_macros = ["proc-macro2", "quote", "syn", "unicode-ident"];
    assert_eq!(
        Vec::from_iter(compiled("").into_keys()),
        [&ours[..], &for_the_macros].concat()
    );
}

#[test]
fn a_sink_alone_compiles_no_vendors_bindings_and_no_recorder() {
    let (sink, all) = (compiled("sink"), compiled("nvtx,roctx,cupti"));
    for vendor in ["nvtx", "roctx", "cupti"] {
        let has_it = |built: &BTreeMap<_, String>| built["gpu-annotate-sys"].contains(vendor);
        assert_eq!((has_it(&sink), has_it(&all)), (false, true), "{vendor}");
    }
    let has_recorder = |built: &BTreeMap<_, _>| built.contains_key("gpu-annotate-recorder");
    assert_eq!((has_recorder(&sink), has_recorder(&all)), (false, true));
}

#[test]
fn idle_never_allocates_and_active_only_at_first() {
    let run = || Run::program(Build::On.file("allocator"));
    assert_eq!(run().succeed().stdout, "first 0 later 0\n");
    for tool in Tool::ALL {
        let counts = run().under(tool).succeed().stdout;
        assert!(
            !counts.starts_with("first 0") && counts.ends_with("later 0\n"),
            "{tool:?}: {counts}"
        );
    }
}
