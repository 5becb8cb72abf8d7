//! Compiles `tests/corpus/api.rs`, which names every released item with its signature and traits.

use gpu_annotate_tests::cargo::{cargo, scratch, succeed};
use gpu_annotate_tests::repository;
use std::fs;

/// The manifest of a user's library. `API` and `LIBRARY` stand for paths.
const MANIFEST: &str = r#"
[package]
name = "released"
edition = "2024"

[workspace]

[lib]
path = 'API'

[features]
on = ["gpu-annotate/nvtx", "gpu-annotate/roctx", "gpu-annotate/trace", "gpu-annotate/cupti", "gpu-annotate/sink"]

[dependencies]
gpu-annotate = { path = 'LIBRARY', features = ["tracing"] }
tracing-subscriber = { version = "0.3.18", default-features = false, features = ["registry"] }
"#;

#[test]
fn every_released_item_compiles_off_and_on() {
    let package = scratch().join("released-api");
    let manifest = MANIFEST
        .replace("API", repository("tests/corpus/api.rs").to_str().unwrap())
        .replace("LIBRARY", repository("gpu-annotate").to_str().unwrap());
    fs::create_dir_all(&package).unwrap();
    fs::write(package.join("Cargo.toml"), manifest).unwrap();
    fs::copy(repository("Cargo.lock"), package.join("Cargo.lock")).unwrap();
    for features in ["--features=", "--features=on"] {
        succeed(cargo().current_dir(&package).args(["check", features]));
    }
}
