//! Which file of a crate names something from which other file.

use proc_macro2::{TokenStream, TokenTree};
use quote::ToTokens;
use std::collections::{BTreeMap, BTreeSet};
use syn::visit::{self, Visit};
use syn::{Attribute, Ident, ItemMacro, ItemMod, ItemUse, UseTree, Visibility};

/// The text of each file, by its path below `src`.
pub type Sources = BTreeMap<String, String>;
/// For each file, the others that define what it names.
pub type Imports = BTreeMap<String, BTreeSet<String>>;

pub const LIST_OF_BACKENDS: &str = "backends/mod.rs";

type Path = Vec<String>;

#[derive(Default)]
struct Module {
    file: String,
    /// The path that each imported name stands for.
    aliases: BTreeMap<String, Path>,
    globs: Vec<Path>,
    /// Every identifier that follows a word such as `fn` or `struct`.
    defined: BTreeSet<String>,
    /// Every path that it imports or writes out.
    mentions: Vec<Path>,
}

struct Crate<'a> {
    sources: &'a Sources,
    engine: &'a str,
    modules: BTreeMap<Path, Module>,
    /// The module that is being read.
    current: Path,
}

/// `engine` is the file that stands for the module of that name in this build.
pub fn of(sources: &Sources, engine: &str) -> Imports {
    let mut krate = Crate {
        sources,
        engine,
        modules: BTreeMap::new(),
        current: Path::new(),
    };
    krate.read_file("lib.rs");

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

    fn read_file(&mut self, file: &str) {
        self.module().file = file.into();
        let parsed = syn::parse_file(&self.sources[file]).unwrap();
        self.read_definitions(parsed.to_token_stream());
        self.visit_file(&parsed);
    }

    /// By tokens, to find what `macro_rules!` defines too.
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

    fn file_of_current(&self) -> String {
        if self.current == ["engine"] {
            return self.engine.into();
        }
        let mut folder = self.current.clone();
        if folder[0] == "engine" && self.engine.starts_with("off") {
            folder[0] = "off".into();
        }
        let plain = folder.join("/") + ".rs";
        if self.sources.contains_key(&plain) {
            return plain;
        }
        folder.join("/") + "/mod.rs"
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

    /// A macro's input need not parse, so each run of words joined by `::` counts as a path.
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

    /// A lone word is a variable, or was imported.
    fn mention(&mut self, path: Path) {
        if path.len() > 1 {
            self.module().mentions.push(path);
        }
    }

    /// The module that defines what `path` names as seen from `place`, through any re-exports, and
    /// whether it names that module itself. `None` for what is another crate's.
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
                    // A macro has made it.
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
            // What the list of back ends hands on is its own.
            if module.file == LIST_OF_BACKENDS {
                return Some((place.clone(), false));
            }
            return self.resolve(place, path, depth + 1);
        }
        if module.defined.contains(name) {
            return Some((place.clone(), false));
        }
        module.globs.iter().find_map(|glob| {
            // Its own first word is not looked for through the glob.
            if glob[0] == name {
                return None;
            }
            let (source, is_module) = self.resolve(place, glob, depth + 1)?;
            is_module.then(|| self.look_up(&source, name, depth + 1))?
        })
    }
}

fn is_for_tests(attribute: &Attribute) -> bool {
    let condition = attribute.parse_args::<Ident>();
    attribute.path().is_ident("cfg") && condition.is_ok_and(|word| word == "test")
}

impl Visit<'_> for Crate<'_> {
    fn visit_item_mod(&mut self, item: &ItemMod) {
        let outer_file = self.module().file.clone();
        self.current.push(item.ident.to_string());
        match &item.content {
            // A unit test may use the whole crate.
            None if item.attrs.iter().any(is_for_tests) => {
                self.module().file = self.file_of_current()
            }
            Some(_) if item.attrs.iter().any(is_for_tests) => {}
            None => self.read_file(&self.file_of_current()),
            Some(_) => {
                self.module().file = outer_file;
                self.read_definitions(item.to_token_stream());
                visit::visit_item_mod(self, item);
            }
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
