//! Checks that imports go one way. Cargo enforces that between crates. This test enforces it inside
//! each crate: no import goes up the crate's layers, and no files import each other in a circle.

mod imports;

use gpu_annotate_tests::repository;
use gpu_annotate_tests::sources::files_in;
use imports::{Imports, LIST_OF_BACKENDS, Sources};
use std::collections::{BTreeSet, VecDeque};
use std::fs;

/// Returns a crate's layers as path prefixes below `src`. A layer may import only from itself and
/// from earlier layers. The prefix `""` matches every remaining file.
fn layers_of(folder: &str) -> &'static [&'static str] {
    match folder {
        "internal/core" => &[
            "hint.rs",
            "id.rs",
            "map.rs",
            "unwind.rs",
            "sync/",
            "thread/",
            "fork.rs",
            "lock.rs",
            "message.rs",
            "text.rs",
            "settings/",
            "pause/",
            "labels/",
            "events/",
            // This folder has only the traits, so the rule for the engine's `BACKENDS` must not match.
            "backends",
            "allocations.rs",
            "lib.rs",
        ],
        "internal/recorder" => &[
            "os/",
            "records/",
            "file/",
            "options.rs",
            "sessions/",
            "buffers/",
            "section.rs",
            "lifecycle/",
            "receiver.rs",
            "work_recorder.rs",
            "queues/",
            "kernels/",
            "backend.rs",
            "lib.rs",
        ],
        "internal/engine" => &[
            BACKENDS,
            "start_up.rs",
            "entry.rs",
            "dispatch/",
            "registries/",
            "arguments/",
            "plain_api/",
            "callsite/",
            "lib.rs",
        ],
        "gpu-annotate" => &["no_recorder/", "on.rs", "off/", "api/", "lib.rs"],
        "gpu-annotate-cli" => &[
            "model/",
            "io/",
            "formats/",
            "filters/",
            "analysis/",
            "output/",
            "commands/",
            "main.rs",
        ],
        _ => &[""],
    }
}

const BACKENDS: &str = "backends/";
/// The file with the trait that every back end implements.
const BACKEND_TRAIT: &str = "backends/kind.rs";
/// The most alternative files that one module has, for different platforms or features.
const VARIANTS: usize = 2;

/// The crates that a build with no features compiles, and the most lines that they may have.
const OFF_BUILD: [&str; 3] = ["gpu-annotate-macros", "internal/types", "gpu-annotate"];
const MAX_OFF_BUILD_LINES: usize = 7_000;

/// Returns the name of the back end that `file` belongs to.
fn backend(file: &str) -> Option<&str> {
    let inside = file.strip_prefix(BACKENDS)?;
    let name = inside.split(['/', '.']).next();
    name.filter(|_| ![LIST_OF_BACKENDS, BACKEND_TRAIT].contains(&file))
}

/// Finds the shortest chain of imports from `start` back to itself, by breadth-first search. It
/// visits only files that sort after `start`, so that each circle is reported once.
fn shortest_circle<'a>(imports: &'a Imports, start: &'a str) -> Option<Vec<&'a str>> {
    let mut chains = VecDeque::from([vec![start]]);
    let mut seen = BTreeSet::new();
    while let Some(chain) = chains.pop_front() {
        for next in &imports[chain[chain.len() - 1]] {
            let longer = [&chain[..], &[next]].concat();
            if next == start {
                return Some(longer);
            }
            if next.as_str() > start && seen.insert(next) {
                chains.push_back(longer);
            }
        }
    }
    None
}

/// Describes every broken rule in one crate.
fn violations(sources: &Sources, layers: &[&str]) -> BTreeSet<String> {
    let layer = |file: &str| layers.iter().position(|layer| file.starts_with(layer));
    let mut found = BTreeSet::new();
    let mut unread = BTreeSet::from_iter(sources.keys());
    for variant in 0..VARIANTS {
        let imports = imports::graph(sources, variant);
        for (file, imported) in &imports {
            unread.remove(file);
            if layer(file).is_none() {
                found.insert(format!("{file} is in no layer"));
                continue;
            }
            for other in imported {
                if layer(other) > layer(file) {
                    found.insert(format!("{file} imports upward from {other}"));
                }
                let is_other_backend = backend(other).is_some() && backend(other) != backend(file);
                if layers.contains(&BACKENDS) && is_other_backend && file != LIST_OF_BACKENDS {
                    found.insert(format!("{file} names the back end {other}"));
                }
            }
        }
        let circles = imports
            .keys()
            .filter_map(|file| shortest_circle(&imports, file));
        found.extend(circles.map(|circle| format!("circle: {}", circle.join(" > "))));
    }
    // The modules of unit tests are not followed, so their files are never reached.
    unread.retain(|file| !file.split('/').any(|part| part == "tests"));
    found.extend(unread.iter().map(|file| format!("{file} was not checked")));
    found
}

/// Reads the Rust files below a crate's `src`.
fn read_sources(folder: &str) -> Sources {
    let top = repository(folder).join("src");
    let mut sources = Sources::new();
    for file in files_in(&top) {
        if file.extension() == Some("rs".as_ref()) {
            let name = file.strip_prefix(&top).unwrap().to_str().unwrap();
            sources.insert(name.into(), fs::read_to_string(&file).unwrap());
        }
    }
    sources
}

/// Lists the folder of every crate of the product, so that a new crate is checked too.
fn crates() -> Vec<String> {
    let children = |folder: &'static str| {
        let entries = repository(folder).read_dir().unwrap();
        entries.map(move |entry| folder.to_owned() + entry.unwrap().file_name().to_str().unwrap())
    };
    let public = children("").filter(|name| name.starts_with("gpu-annotate"));
    gpu_annotate_tests::sorted(public.chain(children("internal/")))
}

#[test]
fn imports_go_one_way() {
    let crates = crates();
    assert!(crates.len() >= 10, "{crates:?}");
    let mut found = Vec::new();
    for folder in crates {
        let violations = violations(&read_sources(&folder), layers_of(&folder));
        found.extend(violations.iter().map(|line| format!("{folder}: {line}")));
    }
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn a_build_with_no_features_stays_small() {
    let lines = OFF_BUILD.map(|folder| {
        let files = read_sources(folder).into_values();
        files.map(|text| text.lines().count()).sum::<usize>()
    });
    let total: usize = lines.iter().sum();
    assert!(
        total <= MAX_OFF_BUILD_LINES,
        "{OFF_BUILD:?} have {lines:?} lines, {total} in all"
    );
}

/// A small crate that keeps the rules.
const SAMPLE: [(&str, &str); 10] = [
    (
        "lib.rs",
        r#"mod api; mod backends; mod base; mod runtime;
        #[cfg_attr(on, path = "on.rs")] #[cfg_attr(not(on), path = "off/mod.rs")] mod engine;
        pub use api::event::*; pub use api::event::Event as Public;"#,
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
        ("base/stray.rs", "", "base/stray.rs was not checked"),
    ];
    let layers = [
        "base/", BACKENDS, "runtime/", "on.rs", "off/", "api/", "lib.rs",
    ];
    let sample = Sources::from(SAMPLE.map(|(file, text)| (file.into(), text.into())));
    assert_eq!(violations(&sample, &layers), BTreeSet::new());
    for (file, addition, expected) in cases {
        let mut sources = sample.clone();
        *sources.entry(file.into()).or_default() += addition;
        let found = violations(&sources, &layers);
        assert!(found.contains(expected), "{addition}: {found:?}");
    }
}
