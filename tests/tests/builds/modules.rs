//! Tests that every Rust file belongs to some target. A stray file would never be compiled or
//! linted.

use gpu_annotate_tests::cargo::{cargo, succeed};
use gpu_annotate_tests::repository;
use gpu_annotate_tests::sources::{files_in, stated_paths};
use proc_macro2::{Delimiter, TokenStream, TokenTree};
use serde_json::Value;
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

/// Folders whose files belong to no target, because a test or a benchmark compiles them itself.
const INPUTS: [&str; 2] = ["tests/corpus", "benchmarks/programs"];

/// Returns the root file of each target in the manifest's workspace.
fn roots(manifest: &Path) -> Vec<PathBuf> {
    let options = "metadata --no-deps --format-version=1 --manifest-path";
    let (metadata, _) = succeed(cargo().args(options.split(' ')).arg(manifest));
    let metadata: Value = serde_json::from_str(&metadata).unwrap();
    let packages = metadata["packages"].as_array().unwrap().iter();
    let targets = packages.flat_map(|package| package["targets"].as_array().unwrap());
    targets
        .map(|target| target["src_path"].as_str().unwrap().into())
        .collect()
}

/// The set of files that are compiled for at least one platform and set of features.
#[derive(Default)]
struct Included(BTreeSet<PathBuf>);

impl Included {
    /// Adds a file and its modules. `folder` is where the files of its child modules are.
    fn add_file(&mut self, file: &Path, folder: &Path) {
        let Ok(text) = fs::read_to_string(file) else {
            return;
        };
        if self.0.insert(file.canonicalize().unwrap()) {
            self.add_modules(text.parse().unwrap(), file.parent().unwrap(), folder);
        }
    }

    fn add_root(&mut self, file: &Path) {
        self.add_file(file, file.parent().unwrap());
    }

    /// Adds the modules declared in these tokens, including those inside a macro's input.
    fn add_modules(&mut self, tokens: TokenStream, base_of_paths: &Path, folder: &Path) {
        let ends_item = |token: &TokenTree| match token {
            TokenTree::Punct(punct) => punct.as_char() == ';',
            TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
            _ => false,
        };
        for item in Vec::from_iter(tokens).split_inclusive(ends_item) {
            match item {
                [before @ .., TokenTree::Ident(word), name, end] if word == "mod" => {
                    let inner = folder.join(name.to_string());
                    if let TokenTree::Group(body) = end {
                        self.add_modules(body.stream(), &inner, &inner);
                        continue;
                    }
                    self.add_file(&inner.with_extension("rs"), &inner);
                    self.add_file(&inner.join("mod.rs"), &inner);
                    for path in stated_paths(before.iter().cloned()) {
                        self.add_root(&base_of_paths.join(path));
                    }
                }
                [.., TokenTree::Group(body)] => {
                    self.add_modules(body.stream(), base_of_paths, folder);
                }
                _ => {}
            }
        }
    }
}

/// Returns the Rust files below `top` that no target includes.
fn strays(top: &Path) -> Vec<PathBuf> {
    let top = top.canonicalize().unwrap();
    let files = files_in(&top);
    let mut included = Included::default();
    for manifest in files.iter().filter(|file| file.ends_with("Cargo.toml")) {
        for root in roots(manifest) {
            included.add_root(&root);
        }
    }
    let sources = files
        .iter()
        .filter(|file| file.extension() == Some("rs".as_ref()));
    sources
        .filter(|file| !included.0.contains(*file))
        .map(|file| file.strip_prefix(&top).unwrap().to_owned())
        .collect()
}

#[test]
fn every_source_file_is_compiled() {
    let mut strays = strays(&repository(""));
    strays.retain(|file| !INPUTS.iter().any(|folder| file.starts_with(folder)));
    assert!(strays.is_empty(), "no module includes {strays:#?}");
}

#[test]
fn a_file_that_no_module_includes_is_found() {
    let top = tempfile::tempdir().unwrap();
    let root = r#"
        mod flat;
        #[cfg_attr(windows, path = "windows.rs")] pub(crate) mod system;
        mod inline { mod inner; }
        // mod commented;
    "#;
    for (file, text) in [
        ("Cargo.toml", "[package]\nname = 'sample'\n[workspace]"),
        ("src/lib.rs", root),
        ("src/flat.rs", "choose! { if unix { mod child; } }"),
        ("src/flat/child.rs", ""),
        ("src/windows.rs", ""),
        ("src/system/mod.rs", ""),
        ("src/inline/inner.rs", ""),
        ("src/commented.rs", "mod below;"),
        ("src/commented/below.rs", ""),
        ("src/child.rs", ""),
    ] {
        let file = top.path().join(file);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, text).unwrap();
    }
    assert_eq!(
        gpu_annotate_tests::sorted(strays(top.path())),
        ["src/child.rs", "src/commented/below.rs", "src/commented.rs"].map(PathBuf::from)
    );
}
