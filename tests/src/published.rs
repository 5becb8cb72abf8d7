//! Annotates code that we did not write, by adding `#[range]` to every function of a published
//! crate.

use crate::cargo::{cargo, succeed};
use crate::repository;
use proc_macro2::{Delimiter, Group, TokenStream, TokenTree};
use std::path::Path;
use std::process::Command;

/// Copies the crate from the registry to `folder`, which must not exist.
pub fn fetch(name: &str, version: &str, folder: &Path) {
    let user = tempfile::tempdir().unwrap();
    let manifest = format!(
        "[package]\nname = 'user'\n[lib]\npath = 'lib.rs'\n[dependencies]\n{name} = '={version}'"
    );
    std::fs::write(user.path().join("Cargo.toml"), manifest).unwrap();
    let (metadata, _) = succeed(
        cargo()
            .current_dir(&user)
            .args(["metadata", "--format-version=1"]),
    );
    let metadata: serde_json::Value = serde_json::from_str(&metadata).unwrap();
    let package = metadata["packages"]
        .as_array()
        .unwrap()
        .iter()
        .find(|package| package["name"] == name);
    let source = Path::new(package.unwrap()["manifest_path"].as_str().unwrap())
        .parent()
        .unwrap();
    succeed(Command::new("cp").arg("-R").args([source, folder]));
}

/// Makes the crate depend on ours and annotates its functions. Returns how many it annotated.
pub fn annotate(folder: &Path) -> usize {
    let manifest = std::fs::read_to_string(folder.join("Cargo.toml")).unwrap();
    let ours = format!(
        "[dependencies.gpu-annotate]\npath = '{}'\n",
        repository("gpu-annotate").display()
    );
    std::fs::write(folder.join("Cargo.toml"), manifest + "\n" + &ours).unwrap();
    annotate_files(&folder.join("src"))
}

fn annotate_files(path: &Path) -> usize {
    if path.is_dir() {
        return path
            .read_dir()
            .unwrap()
            .map(|entry| annotate_files(&entry.unwrap().path()))
            .sum();
    }
    let mut count = 0;
    if path.extension().is_some_and(|extension| extension == "rs") {
        let tokens = with_attributes(
            std::fs::read_to_string(path).unwrap().parse().unwrap(),
            &mut count,
        );
        std::fs::write(path, tokens.to_string()).unwrap();
    }
    count
}

/// Adds the attribute to each function. It works on tokens, so it also reaches into `macro_rules!`.
fn with_attributes(tokens: TokenStream, count: &mut usize) -> TokenStream {
    let tokens: Vec<_> = tokens.into_iter().collect();
    let mut out: Vec<TokenTree> = Vec::new();
    for (at, token) in tokens.iter().enumerate() {
        if token.to_string() == "fn" && has_name_and_body(&tokens[at + 1..]) {
            let start = out.len()
                - out
                    .iter()
                    .rev()
                    .take_while(|token| is_qualifier(token))
                    .count();
            if out[start..]
                .iter()
                .all(|token| token.to_string() != "const")
            {
                out.splice(
                    start..start,
                    "#[gpu_annotate::range]".parse::<TokenStream>().unwrap(),
                );
                *count += 1;
            }
        }
        out.push(match token {
            TokenTree::Group(group) => {
                Group::new(group.delimiter(), with_attributes(group.stream(), count)).into()
            }
            other => other.clone(),
        });
    }
    out.into_iter().collect()
}

fn is_group(token: &TokenTree, delimiter: Delimiter) -> bool {
    matches!(token, TokenTree::Group(group) if group.delimiter() == delimiter)
}

fn has_name_and_body(rest: &[TokenTree]) -> bool {
    let mut item = rest.iter().take_while(|token| token.to_string() != ";");
    item.next()
        .is_some_and(|name| !is_group(name, Delimiter::Parenthesis))
        && item.any(|token| is_group(token, Delimiter::Brace))
}

/// Returns whether a token can precede `fn` in a signature, like `pub`, `(crate)`, `unsafe` or
/// `"C"`.
fn is_qualifier(token: &TokenTree) -> bool {
    matches!(token, TokenTree::Ident(_) | TokenTree::Literal(_))
        || is_group(token, Delimiter::Parenthesis)
}
