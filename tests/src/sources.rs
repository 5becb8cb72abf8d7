//! Helpers for the tests that examine the project's own source files.

use proc_macro2::TokenTree;
use std::path::{Path, PathBuf};

/// Lists the files below `folder`, skipping hidden folders and `target`.
pub fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in folder.read_dir().unwrap().map(Result::unwrap) {
        let name = entry.file_name().to_string_lossy().into_owned();
        let kind = entry.file_type().unwrap();
        if kind.is_file() {
            files.push(entry.path());
        } else if kind.is_dir() && !name.starts_with('.') && name != "target" {
            files.extend(files_in(&entry.path()));
        }
    }
    files
}

/// Returns the value of each `path = ".."` in these attribute tokens, also inside `cfg_attr`.
pub fn stated_paths(attributes: impl IntoIterator<Item = TokenTree>) -> Vec<String> {
    let tokens = Vec::from_iter(attributes);
    let mut paths = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        match (token, tokens.get(index + 2)) {
            (TokenTree::Group(group), _) => paths.extend(stated_paths(group.stream())),
            (TokenTree::Ident(key), Some(TokenTree::Literal(path))) if key == "path" => {
                paths.push(path.to_string().trim_matches('"').into());
            }
            _ => {}
        }
    }
    paths
}
