//! Expansions give clippy nothing to say.

use gpu_annotate_tests::rustc::{OFF, ON, compile_with};

#[test]
fn pedantic_clippy_finds_nothing_new() {
    let lints = |library, flags| {
        compile_with(
            "clippy-driver",
            "shapes.rs",
            library,
            &format!("--emit=metadata {flags}"),
        )
    };
    let plain = lints(OFF, "");
    assert!(plain.rendered.contains("clippy::"), "{}", plain.rendered);
    for library in [OFF, ON] {
        let annotated = lints(library, "--cfg annotate");
        let new: Vec<_> = annotated
            .diagnostics
            .iter()
            .filter(|lint| !plain.diagnostics.contains(lint))
            .collect();
        assert!(new.is_empty(), "{library}: {new:#?}");
        compile_with(
            "clippy-driver",
            "uses.rs",
            library,
            "--emit=metadata -Wclippy::pedantic",
        )
        .clean();
    }
}
