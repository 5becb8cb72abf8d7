//! Builds a crate's import graph: for each file, the other files that define the items it uses.

use gpu_annotate_tests::sources::stated_paths;
use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::{self, Visit};
use syn::{Attribute, Item, ItemMacro, ItemMod, ItemUse, UseTree, Visibility};

/// The text of each source file, keyed by its path below `src`.
pub type Sources = BTreeMap<String, String>;
/// For each file, the other files that define the items it uses.
pub type Imports = BTreeMap<String, BTreeSet<String>>;

/// The only file of the engine that may import every back end.
pub const LIST_OF_BACKENDS: &str = "backends/mod.rs";

type Path = Vec<String>;

#[derive(Default)]
struct Module {
    file: String,
    /// The folder of the files of this module's child modules: empty, or ending in `/`.
    folder: String,
    /// For each child module, the files that `#[path]` attributes name for it.
    stated_files: BTreeMap<String, Vec<String>>,
    /// The path that each imported name stands for.
    aliases: BTreeMap<String, Path>,
    globs: Vec<Path>,
    /// Every identifier that follows a keyword such as `fn` or `struct`.
    defined: BTreeSet<String>,
    /// Every path that the module imports or spells out.
    mentions: Vec<Path>,
}

struct Crate<'a> {
    sources: &'a Sources,
    /// Which file to read for a module that has one for each platform or feature set.
    variant: usize,
    modules: BTreeMap<Path, Module>,
    /// The module that is being read.
    current: Path,
}

/// Returns the import graph of one build. Where `#[path]` gives a module several possible files,
/// `variant` is the index of the one to read.
pub fn graph(sources: &Sources, variant: usize) -> Imports {
    let mut krate = Crate {
        sources,
        variant,
        modules: BTreeMap::new(),
        current: Path::new(),
    };
    let is_library = sources.contains_key("lib.rs");
    krate.read_file(if is_library { "lib.rs" } else { "main.rs" }, "");

    let mut imports = Imports::new();
    for (place, module) in &krate.modules {
        let imported = imports.entry(module.file.clone()).or_default();
        for path in &module.mentions {
            if let Some((home, _)) = krate.resolve(place, path, 0) {
                imported.insert(krate.modules[&home].file.clone());
            }
        }
        imported.remove(&module.file);
    }
    imports
}

impl Crate<'_> {
    fn module(&mut self) -> &mut Module {
        self.modules.entry(self.current.clone()).or_default()
    }

    fn read_file(&mut self, file: &str, folder: &str) {
        let parsed = syn::parse_file(&self.sources[file]).unwrap();
        let module = self.module();
        module.file = file.into();
        module.folder = folder.into();
        for item in &parsed.items {
            if let Item::Mod(child) = item {
                let paths = stated_paths(child.attrs.iter().flat_map(ToTokens::to_token_stream));
                let files = module
                    .stated_files
                    .entry(child.ident.to_string())
                    .or_default();
                files.extend(
                    paths
                        .iter()
                        .map(|path| format!("{}{path}", folder_of(file))),
                );
            }
        }
        self.read_definitions(parsed.to_token_stream());
        self.visit_file(&parsed);
    }

    /// Collects the names that the module defines. It scans tokens, so that it also finds the
    /// definitions inside a `macro_rules!`.
    fn read_definitions(&mut self, tokens: TokenStream) {
        const KEYWORDS: [&str; 7] = ["const", "enum", "fn", "static", "struct", "trait", "type"];
        let mut follows_keyword = false;
        for token in tokens {
            match &token {
                TokenTree::Group(group) => self.read_definitions(group.stream()),
                TokenTree::Ident(name) if follows_keyword => {
                    self.module().defined.insert(name.to_string());
                }
                _ => {}
            }
            follows_keyword =
                matches!(&token, TokenTree::Ident(word) if KEYWORDS.iter().any(|k| word == k));
        }
    }

    /// Returns the file of the current module's child `name`, and the folder of that child's children.
    fn locate(&mut self, name: &str) -> (String, String) {
        let parent = self.module();
        let stated = parent.stated_files.get(name).into_iter().flatten();
        let mut candidates: Vec<_> = stated
            .map(|file| (file.clone(), folder_of(file).to_owned()))
            .collect();
        let stem = format!("{}{name}", parent.folder);
        for file in [format!("{stem}.rs"), format!("{stem}/mod.rs")] {
            if self.sources.contains_key(&file) {
                candidates.push((file, format!("{stem}/")));
            }
        }
        assert!(!candidates.is_empty(), "the module {stem} has no file");
        candidates.swap_remove(self.variant % candidates.len())
    }

    fn read_use(&mut self, mut path: Path, tree: &UseTree) {
        let (name, alias) = match tree {
            UseTree::Path(step) => {
                path.push(step.ident.to_string());
                return self.read_use(path, &step.tree);
            }
            UseTree::Group(group) => {
                for tree in &group.items {
                    self.read_use(path.clone(), tree);
                }
                return;
            }
            UseTree::Glob(_) => {
                self.module().mentions.push(path.clone());
                return self.module().globs.push(path);
            }
            UseTree::Name(name) => (&name.ident, None),
            UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        if name != "self" {
            path.push(name.to_string());
        }
        let alias = alias.unwrap_or_else(|| path[path.len() - 1].clone());
        self.module().mentions.push(path.clone());
        self.module().aliases.insert(alias, path);
    }

    /// Collects the paths in a macro's input. That input need not parse, so each run of identifiers
    /// joined by `::` counts as a path.
    fn read_macro_input(&mut self, tokens: TokenStream) {
        let mut path = Path::new();
        let mut colons = 0;
        for token in tokens {
            if matches!(&token, TokenTree::Punct(punct) if punct.as_char() == ':') {
                colons += 1;
                continue;
            }
            if std::mem::take(&mut colons) != 2 {
                self.mention(std::mem::take(&mut path));
            }
            match token {
                TokenTree::Ident(word) => path.push(word.to_string()),
                TokenTree::Group(group) => self.read_macro_input(group.stream()),
                _ => {}
            }
        }
        self.mention(path);
    }

    /// Records a use of `path`. A single identifier is skipped: it is a variable, or a `use` covers it.
    fn mention(&mut self, path: Path) {
        if path.len() > 1 {
            self.module().mentions.push(path);
        }
    }

    /// Resolves `path` from the module `place`, following re-exports. Returns the defining module and
    /// whether `path` names that module itself, or `None` for an item of another crate.
    fn resolve(&self, place: &Path, path: &[String], depth: usize) -> Option<(Path, bool)> {
        // Only an import such as `use log::log` leads back to itself.
        if depth > 16 {
            return None;
        }
        let mut home = place.clone();
        for (index, segment) in path.iter().enumerate() {
            match segment.as_str() {
                "crate" => home.clear(),
                "self" => {}
                "super" => home = home.split_last()?.1.to_vec(),
                name => match self.look_up(&home, name, depth) {
                    Some((module, true)) => home = module,
                    Some(item) => return Some(item),
                    None if index == 0 || self.modules[&home].aliases.contains_key(name) => {
                        return None;
                    }
                    // The item was generated by a macro.
                    None => return Some((home, false)),
                },
            }
        }
        Some((home, true))
    }

    fn look_up(&self, place: &Path, name: &str, depth: usize) -> Option<(Path, bool)> {
        let child = [&place[..], &[name.to_owned()]].concat();
        if self.modules.contains_key(&child) {
            return Some((child, true));
        }
        let module = &self.modules[place];
        if let Some(path) = module.aliases.get(name) {
            // The list of back ends counts as the definer of whatever it re-exports.
            if module.file == LIST_OF_BACKENDS {
                return Some((place.clone(), false));
            }
            return self.resolve(place, path, depth + 1);
        }
        if module.defined.contains(name) {
            return Some((place.clone(), false));
        }
        module.globs.iter().find_map(|glob| {
            // A glob's first segment cannot come from that same glob.
            if glob[0] == name {
                return None;
            }
            let (source, is_module) = self.resolve(place, glob, depth + 1)?;
            is_module.then(|| self.look_up(&source, name, depth + 1))?
        })
    }
}

/// Returns the folder part of a relative path: empty, or ending in `/`.
fn folder_of(file: &str) -> &str {
    file.trim_end_matches(|character| character != '/')
}

/// Whether this is `#[cfg(test)]` or `#[cfg(all(test, ..))]`.
fn is_for_tests(attribute: &Attribute) -> bool {
    let text = attribute
        .meta
        .to_token_stream()
        .to_string()
        .replace(' ', "");
    text == "cfg(test)" || text.starts_with("cfg(all(test,")
}

impl Visit<'_> for Crate<'_> {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        let name = item.ident.to_string();
        let (file, folder) = if item.content.is_some() {
            let outer = self.module();
            (outer.file.clone(), format!("{}{name}/", outer.folder))
        } else {
            self.locate(&name)
        };
        self.current.push(name);
        if item.attrs.iter().any(is_for_tests) {
            // A unit test may use the whole crate, so its imports are not read.
            self.module().file = file;
        } else if item.content.is_none() {
            self.read_file(&file, &folder);
        } else {
            self.module().file = file;
            self.module().folder = folder;
            self.read_definitions(item.to_token_stream());
            visit::visit_item_mod(self, item);
        }
        self.current.pop();
    }

    /// An exported macro has its name at the crate's root, wherever it is defined.
    fn visit_item_macro(&mut self, item: &ItemMacro) {
        let is_exported = item
            .attrs
            .iter()
            .any(|one| one.path().is_ident("macro_export"));
        if let (Some(name), true) = (&item.ident, is_exported) {
            let path = [&self.current[..], &[name.to_string()]].concat();
            let root = self.modules.entry(Path::new()).or_default();
            root.aliases.insert(name.to_string(), path);
        }
        visit::visit_item_macro(self, item);
    }

    fn visit_item_use(&mut self, item: &ItemUse) {
        self.read_use(Path::new(), &item.tree);
    }

    fn visit_path(&mut self, path: &syn::Path) {
        let segments = path.segments.iter();
        self.mention(segments.map(|segment| segment.ident.to_string()).collect());
        visit::visit_path(self, path);
    }

    fn visit_macro(&mut self, call: &syn::Macro) {
        self.read_macro_input(call.tokens.clone());
        visit::visit_macro(self, call);
    }

    /// `pub(in path)` imports nothing.
    fn visit_visibility(&mut self, _: &Visibility) {}
}
