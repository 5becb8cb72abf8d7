//! Imports go one way. Cargo sees to that among the crates, and this test inside each: down its
//! layers, and in no circle among its files.

mod imports;

use gpu_annotate_tests::repository;
use imports::{Imports, LIST_OF_BACKENDS, Sources};
use std::collections::BTreeSet;
use std::path::Path;

/// Each crate's layers, which may import only themselves and those before them. `""` is all the rest.
const CRATES: [(&str, &[&str]); 5] = [
    ("internal/types", &[""]),
    ("internal/core", &[""]),
    (
        "internal/recorder",
        &[
            "os/",
            "private_fds.rs",
            "records/",
            "file/",
            "options.rs",
            "sessions/",
            "buffers/",
            "",
        ],
    ),
    ("internal/engine", &ENGINE),
    (
        "gpu-annotate",
        &["no_recorder/", "on.rs", "off/", "api/", "lib.rs"],
    ),
];
const ENGINE: [&str; 9] = [
    BACKENDS,
    "start_up.rs",
    "entry.rs",
    "dispatch/",
    "registries/",
    "arguments/",
    "plain_api/",
    "callsite/",
    "lib.rs",
];
const BACKENDS: &str = "backends/";
/// What all back ends implement.
const KIND_OF_BACKEND: &str = "backends/kind.rs";
/// The files that may stand for gpu-annotate's module `engine`.
const ENGINES: [&str; 2] = ["on.rs", "off/mod.rs"];

fn layer(layers: &[&str], file: &str) -> usize {
    let layer = layers.iter().position(|layer| file.starts_with(layer));
    layer.unwrap_or_else(|| panic!("{file} is in no layer"))
}

fn backend(file: &str) -> Option<&str> {
    let inside = file.strip_prefix(BACKENDS)?;
    let name = inside.split(['/', '.']).next();
    name.filter(|_| ![LIST_OF_BACKENDS, KIND_OF_BACKEND].contains(&file))
}

/// The shortest way by imports from a file back to itself.
fn circle<'a>(imports: &'a Imports, start: &'a str) -> Option<Vec<&'a str>> {
    let mut ways = std::collections::VecDeque::from([vec![start]]);
    let mut seen = BTreeSet::new();
    while let Some(way) = ways.pop_front() {
        for next in &imports[way[way.len() - 1]] {
            let longer = [&way[..], &[next]].concat();
            if next == start {
                return Some(longer);
            }
            if seen.insert(next) {
                ways.push_back(longer);
            }
        }
    }
    None
}

fn violations(sources: &Sources, layers: &[&str]) -> BTreeSet<String> {
    let mut found = BTreeSet::new();
    for engine in ENGINES {
        let imports = imports::of(sources, engine);
        for (file, imported) in &imports {
            for other in imported {
                if layer(layers, other) > layer(layers, file) {
                    found.insert(format!("{file} imports upward from {other}"));
                }
                let is_foreign_backend =
                    backend(other).is_some() && backend(other) != backend(file);
                if layers.contains(&BACKENDS) && is_foreign_backend && file != LIST_OF_BACKENDS {
                    found.insert(format!("{file} names the back end {other}"));
                }
            }
            // Each circle is reported once, from its first file.
            let starts_here = |way: &Vec<&str>| way.iter().all(|other| *other >= file.as_str());
            if let Some(way) = circle(&imports, file).filter(starts_here) {
                found.insert(format!("circle: {}", way.join(" > ")));
            }
        }
    }
    found
}

fn read(folder: &Path, prefix: &str, sources: &mut Sources) {
    for entry in folder.read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = format!("{prefix}{}", path.file_name().unwrap().to_str().unwrap());
        if path.is_dir() {
            read(&path, &format!("{name}/"), sources);
        } else {
            sources.insert(name, std::fs::read_to_string(path).unwrap());
        }
    }
}

#[test]
fn imports_go_one_way() {
    for (folder, layers) in CRATES {
        let mut sources = Sources::new();
        read(&repository(folder).join("src"), "", &mut sources);
        let found = Vec::from_iter(violations(&sources, layers));
        assert!(found.is_empty(), "in {folder}:\n{}", found.join("\n"));

        let [on, off] = ENGINES.map(|engine| imports::of(&sources, engine));
        for file in sources.keys().filter(|file| file.ends_with(".rs")) {
            let is_checked = on.contains_key(file) || off.contains_key(file);
            assert!(is_checked, "{folder}: {file} was not checked");
        }
    }
}

/// A small crate that keeps the rules.
const SAMPLE: [(&str, &str); 10] = [
    (
        "lib.rs",
        "mod api; mod backends; mod base; mod engine; mod runtime; pub use api::event::*; pub use api::event::Event as Public;",
    ),
    ("api/mod.rs", "pub mod event;"),
    (
        "api/event.rs",
        "pub struct Event; pub fn pop() { crate::engine::pop() }",
    ),
    ("off/mod.rs", "pub fn pop() {}"),
    ("on.rs", "pub use crate::runtime::pop;"),
    (
        "base/mod.rs",
        "mod lock; use lock::Lock; pub struct Shared;",
    ),
    (
        "base/lock.rs",
        "pub struct Lock; #[cfg(test)] mod tests { use crate::Event; }",
    ),
    ("backends/mod.rs", "pub mod nvtx; pub use nvtx::attach;"),
    ("backends/nvtx.rs", "pub fn attach() {}"),
    (
        "runtime/mod.rs",
        "pub fn pop() { super::backends::attach() }",
    ),
];

#[test]
fn each_way_to_break_the_rules_is_found() {
    const LOCK: &str = "base/lock.rs";
    const UPWARD: &str = "base/lock.rs imports upward from api/event.rs";
    let cases = [
        (LOCK, "use crate::api::event::Event;", UPWARD),
        (LOCK, "use crate::{api::{self}, Public as Renamed};", UPWARD),
        (LOCK, "use crate::api::event::*;", UPWARD),
        (LOCK, "fn f() { crate::pop() }", UPWARD),
        (LOCK, "fn f() { dbg!(crate::pop()) }", UPWARD),
        (LOCK, "use crate::api; fn f() { api::event::pop() }", UPWARD),
        (
            LOCK,
            "mod inner { use super::super::super::Event; }",
            UPWARD,
        ),
        (
            LOCK,
            "use super::Shared;",
            "circle: base/lock.rs > base/mod.rs > base/lock.rs",
        ),
        (
            "runtime/mod.rs",
            "use super::backends::nvtx;",
            "runtime/mod.rs names the back end backends/nvtx.rs",
        ),
        (
            "off/mod.rs",
            "use crate::Event;",
            "off/mod.rs imports upward from api/event.rs",
        ),
    ];
    let layers = [
        "base/", BACKENDS, "runtime/", "on.rs", "off/", "api/", "lib.rs",
    ];
    let sample = Sources::from(SAMPLE.map(|(file, text)| (file.into(), text.into())));
    assert_eq!(violations(&sample, &layers), BTreeSet::new());
    for (file, addition, expected) in cases {
        let mut sources = sample.clone();
        *sources.get_mut(file).unwrap() += addition;
        let found = violations(&sources, &layers);
        assert!(found.contains(expected), "{addition}: {found:?}");
    }
}
