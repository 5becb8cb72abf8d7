//! Packages our crates as `cargo publish` would, for testing outside the workspace.

use crate::cargo::{cargo, succeed};
use serde_json::Value;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Returns the `cargo metadata` entry of each publishable package in the workspace.
pub fn packages() -> Vec<Value> {
    let (metadata, _) = succeed(cargo().args(["metadata", "--no-deps", "--format-version=1"]));
    let mut metadata: Value = serde_json::from_str(&metadata).unwrap();
    let mut packages = std::mem::take(metadata["packages"].as_array_mut().unwrap());
    packages.retain(|package| package["publish"].is_null());
    packages
}

/// Packages each crate and unpacks it in `folder`, with a cargo configuration that patches it in
/// for the registry's copy. Returns each crate's name and folder.
pub fn unpack(folder: &Path) -> Vec<(String, PathBuf)> {
    let packages = packages();
    let text = |package: &Value, key: &str| package[key].as_str().unwrap().to_owned();
    let names = packages.iter().map(|package| text(package, "name"));
    succeed(
        cargo()
            .args("package --allow-dirty --no-verify --exclude-lockfile".split(' '))
            .args(names.map(|name| format!("--package={name}")))
            .env("CARGO_TARGET_DIR", folder)
            .env_remove("CARGO_BUILD_BUILD_DIR"),
    );

    let (mut unpacked, mut patches) = (Vec::new(), String::from("[patch.crates-io]\n"));
    for package in &packages {
        let name = text(package, "name");
        let stem = format!("{name}-{}", text(package, "version"));
        let archive = format!("package/{stem}.crate");
        succeed(
            Command::new("tar")
                .current_dir(folder)
                .args(["xf", &archive]),
        );
        patches += &format!("{name}.path = '{stem}'\n");
        unpacked.push((name, folder.join(stem)));
    }
    std::fs::create_dir(folder.join(".cargo")).unwrap();
    std::fs::write(folder.join(".cargo/config.toml"), patches).unwrap();
    unpacked
}
