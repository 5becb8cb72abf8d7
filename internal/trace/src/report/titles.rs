//! Chooses rows' titles, with just enough of their origins to make them unique.

use crate::figures::Key;
use std::collections::{BTreeMap, BTreeSet};

/// Maximum number of modules or folders in a title. With more, the whole origin is just as easy to
/// read.
const MOST_PARTS: usize = 6;

pub struct Titles<'a> {
    /// The name to show for each domain, name and origin whose plain name is ambiguous or
    /// meaningless.
    shown_names: BTreeMap<(&'a str, &'a str, &'a str), String>,
}

impl<'a> Titles<'a> {
    pub fn new(keys: impl Iterator<Item = &'a Key<'a>>) -> Self {
        let mut origins_by_name = BTreeMap::<_, BTreeSet<&str>>::new();
        for key in keys {
            let origins = origins_by_name.entry((&*key.domain, &*key.name));
            origins.or_default().insert(&key.origin);
        }
        let mut shown_names = BTreeMap::new();
        for ((domain, name), mut origins) in origins_by_name {
            let is_ambiguous = origins.len() > 1;
            // A template such as "{}" says nothing by itself.
            if is_ambiguous || name.contains('{') {
                origins.remove("");
                for (origin, shown) in tell_apart(name, &origins) {
                    shown_names.insert((domain, name, origin), shown);
                }
            }
        }
        Self { shown_names }
    }

    pub fn of(&self, key: &Key<'_>) -> String {
        let place = (&*key.domain, &*key.name, &*key.origin);
        match self.shown_names.get(&place) {
            Some(name) => title(&key.domain, name, &key.group),
            None => key.title(),
        }
    }
}

impl Key<'_> {
    /// The title of a row with this key, provided that no other row has its name.
    pub fn title(&self) -> String {
        title(&self.domain, &self.name, &self.group)
    }

    /// Whether `wanted` refers to this key. It may be the name, or any title that a table may show
    /// for the key, with or without the domain and the group.
    pub fn is_called(&self, wanted: &str) -> bool {
        let (name, origin) = (&*self.name, &*self.origin);
        if !wanted.contains(name) && !origin.contains('<') {
            return false;
        }
        let mut names = vec![name.to_string()];
        if !origin.is_empty() {
            names.extend((1..=MOST_PARTS).map(|parts| with_parts(name, origin, parts)));
            names.extend([with_trait(name, origin), format!("{name} ({origin})")]);
        }
        let (domain, group) = (&*self.domain, &*self.group);
        let forms = [("", ""), (domain, ""), ("", group), (domain, group)];
        let is_form_of = |name: &String| {
            forms
                .iter()
                .any(|form| title(form.0, name, form.1) == wanted)
        };
        names.iter().any(is_form_of)
    }
}

pub fn title(domain: &str, name: &str, group: &str) -> String {
    let separator = if domain.is_empty() { "" } else { ": " };
    match group {
        "" => format!("{domain}{separator}{name}"),
        _ => format!("{domain}{separator}{name} [{group}]"),
    }
}

/// Gives each origin the shortest form of the name that no other origin has.
fn tell_apart<'a>(name: &str, origins: &BTreeSet<&'a str>) -> BTreeMap<&'a str, String> {
    let mut shown = BTreeMap::new();
    let mut take_unique = |form: &dyn Fn(&str) -> String| {
        let mut by_form = BTreeMap::<_, Vec<_>>::new();
        for origin in origins {
            by_form.entry(form(origin)).or_default().push(*origin);
        }
        for (form, origins) in by_form {
            if let [origin] = origins[..] {
                shown.entry(origin).or_insert(form);
            }
        }
    };
    for parts in 1..=MOST_PARTS {
        take_unique(&|origin| with_parts(name, origin, parts));
    }
    take_unique(&|origin| with_trait(name, origin));
    take_unique(&|origin| format!("{name} ({origin})"));
    shown
}

fn is_in_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Returns the name with `parts` of its modules in front, or with `parts` of its file's path
/// behind.
fn with_parts(name: &str, origin: &str, parts: usize) -> String {
    if name.contains('{') || !origin.contains("::") {
        let separator = origin.rmatch_indices(['/', '\\']).nth(parts - 1);
        return format!(
            "{name} ({})",
            &origin[separator.map_or(0, |(at, _)| at + 1)..]
        );
    }
    let mut path: Vec<_> = modules_of(name, origin).rsplit("::").take(parts).collect();
    path.retain(|module| !module.is_empty());
    path.reverse();
    path.push(name);
    path.join("::")
}

/// The module path in `origin` that precedes the type or module with which the name begins.
fn modules_of<'a>(name: &str, origin: &'a str) -> &'a str {
    let first = format!("::{}", name.split("::").next().unwrap_or(name));
    let is_whole_word = |at: &usize| !origin[at + first.len()..].starts_with(is_in_word);
    let end = match origin
        .strip_suffix(name)
        .and_then(|rest| rest.strip_suffix("::"))
    {
        Some(modules) => Some(modules.len()),
        None => origin
            .match_indices(&first)
            .map(|(at, _)| at)
            .find(is_whole_word),
    };
    let before = &origin[..end.unwrap_or(0)];
    let is_in_path = |c: char| is_in_word(c) || c == ':';
    &before[before.trim_end_matches(is_in_path).len()..]
}

/// Returns the origin without its modules. That distinguishes methods of one type which differ in
/// their traits or parameters.
fn with_trait(name: &str, origin: &str) -> String {
    if !origin.contains('<') {
        return with_parts(name, origin, 1);
    }
    let mut short = String::new();
    for piece in origin.split_inclusive("::") {
        let before_separator = piece.strip_suffix("::").unwrap_or(piece);
        let before_word = before_separator.trim_end_matches(is_in_word);
        let word = &before_separator[before_word.len()..];
        let is_module = piece.ends_with("::") && word.starts_with(char::is_lowercase);
        short += if is_module { before_word } else { piece };
    }
    without_placeholders(&short)
}

/// Removes the lists of generic parameters that say nothing, such as `<'_, _>`.
fn without_placeholders(path: &str) -> String {
    let mut pieces = path.split('<');
    let mut short = String::from(pieces.next().unwrap_or(""));
    for piece in pieces {
        let after_placeholders = piece.trim_start_matches(['_', '\'', ',', ' ']);
        match after_placeholders.strip_prefix('>') {
            Some(rest) => short += rest,
            None => short += &format!("<{piece}"),
        }
    }
    short
}

#[cfg(test)]
mod tests {
    use super::*;

    fn titles(name: &'static str, origins: &[&'static str]) -> String {
        let key = |origin: &&'static str| Key {
            name: name.into(),
            origin: (*origin).into(),
            ..Key::default()
        };
        let keys: Vec<_> = origins.iter().map(key).collect();
        let titles = Titles::new(keys.iter());
        let titles: Vec<_> = keys.iter().map(|key| titles.of(key)).collect();
        for (key, title) in keys.iter().zip(&titles) {
            let called: Vec<_> = keys.iter().filter(|key| key.is_called(title)).collect();
            // A type's path also means the type's methods of that name from traits.
            let is_broad = title == name || title == "a::B::f";
            assert!(
                called.contains(&key) && (called.len() == 1 || is_broad),
                "{title}"
            );
            assert!(key.is_called(name) && !key.is_called(&name[1..]));
        }
        titles.join(" | ")
    }

    #[test]
    fn a_title_has_as_much_of_its_origin_as_it_needs() {
        assert_eq!(titles("B::f", &["app::enc::B::f"]), "B::f");
        assert_eq!(
            titles("B::f", &["app::enc::B::f", "app::dec::B::f", ""]),
            "enc::B::f | dec::B::f | B::f"
        );
        assert_eq!(
            titles(
                "B::f",
                &["app::a::m::B::f", "app::b::m::B::f", "x::y::B::f"]
            ),
            "a::m::B::f | b::m::B::f | y::B::f"
        );
        assert_eq!(
            titles(
                "B::f",
                &[
                    "<x::a::B<_> as x::T>::f",
                    "x::Bc::<impl x::T for x::b::B>::f"
                ]
            ),
            "a::B::f | b::B::f"
        );
        assert_eq!(
            titles(
                "B::f",
                &[
                    "<a::B<'_, _> as b::Debug>::f",
                    "<a::B as b::Add<c::X>>::f",
                    "a::B::f"
                ]
            ),
            "<B as Debug>::f | <B as Add<X>>::f | a::B::f"
        );
        assert_eq!(
            titles("B::f", &["<a::B as x::T>::f", "<a::B as y::T>::f"]),
            "B::f (<a::B as x::T>::f) | B::f (<a::B as y::T>::f)"
        );
        assert_eq!(titles("{}", &["src/io/read.rs:7"]), "{} (read.rs:7)");
        assert_eq!(
            titles("{}", &["src/a/mod.rs:7", "src/b/mod.rs:7"]),
            "{} (a/mod.rs:7) | {} (b/mod.rs:7)"
        );
    }
}
