//! Compiles one file of `tests/corpus` with rustc, against a chosen build of the library.

use crate::{cargo, repository};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;
use tempfile::TempDir;

pub const OFF: &str = "--release";
/// Cargo's options for the build of the library that [`Build::On`](crate::Build::On) uses.
pub const ON: &str = "-p gpu-annotate-programs --profile checked --features backends --lib";
/// Cargo's options for an `off-in-release` build. The back ends' crates are built but never used,
/// so they are not optimised.
pub const OFF_IN_RELEASE: &str = "--release --features nvtx,roctx,trace,sink,off-in-release \
    --config profile.release.opt-level=0 --config profile.release.package.gpu-annotate.opt-level=3";

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Diagnostic {
    pub line: usize,
    pub column: usize,
    pub is_error: bool,
    pub message: String,
}

pub struct Compiled {
    pub diagnostics: Vec<Diagnostic>,
    /// The compiler's messages, as the user would see them.
    pub rendered: String,
    pub output: PathBuf,
    _folder: TempDir,
}

impl Compiled {
    #[track_caller]
    pub fn clean(self) -> Self {
        assert!(
            self.diagnostics.is_empty() && self.output.exists(),
            "{}",
            self.rendered
        );
        self
    }
}

/// Compiles `file` with rustc's `flags`, against gpu-annotate built with cargo's options `library`.
pub fn compile(file: &str, library: &str, flags: &str) -> Compiled {
    compile_with("rustc", file, library, flags)
}

pub fn compile_with(compiler: &str, file: &str, library: &str, flags: &str) -> Compiled {
    let built = cargo::build(&format!("-p gpu-annotate {library}"));
    let folder = tempfile::tempdir().unwrap();
    let output = folder.path().join("output");
    let mut rustc = Command::new(Path::new(env!("CARGO")).with_file_name(compiler));
    rustc
        .arg(repository("tests/corpus").join(file))
        .args(flags.split_whitespace())
        .arg("--error-format=json")
        .arg("-o")
        .arg(&output);
    rustc
        .arg("-L")
        .arg(built["gpu_annotate_macros"].parent().unwrap())
        .args((!flags.contains("--edition")).then_some("--edition=2024"));
    let name = if file == "renamed.rs" {
        "ga"
    } else {
        "gpu_annotate"
    };
    rustc.arg(format!(
        "--extern={name}={}",
        built["gpu_annotate"].display()
    ));

    let (mut diagnostics, mut rendered) = (Vec::new(), String::new());
    for line in String::from_utf8(rustc.output().unwrap().stderr)
        .unwrap()
        .lines()
    {
        let message: Value = serde_json::from_str(line).unwrap_or_else(|_| panic!("{line}"));
        rendered += message["rendered"].as_str().unwrap();
        let Some(mut span) = message["spans"]
            .as_array()
            .unwrap()
            .iter()
            .find(|span| span["is_primary"] == true)
        else {
            continue;
        };
        while !span["file_name"].as_str().unwrap().ends_with(file) && span["expansion"].is_object()
        {
            span = &span["expansion"]["span"];
        }
        let number = |key: &str| span[key].as_u64().unwrap() as usize;
        let (is_error, message) = (
            message["level"] == "error",
            message["message"].as_str().unwrap().into(),
        );
        diagnostics.push(Diagnostic {
            line: number("line_start"),
            column: number("column_start"),
            is_error,
            message,
        });
    }
    diagnostics.sort();
    Compiled {
        diagnostics,
        rendered,
        output,
        _folder: folder,
    }
}
