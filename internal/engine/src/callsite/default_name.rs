//! Derivation of a function's default range name from the path of an item inside it.

/// Returns the last two segments of a function's path, given the `type_name` of an item in its
/// body.
pub fn of(item: &str) -> String {
    let mut segments = split(item, "::");
    segments.pop();
    // Closures and async blocks show as `{{closure}}`.
    segments.retain(|segment| !segment.starts_with('{'));
    let last_two = &segments[segments.len().saturating_sub(2)..];
    last_two
        .iter()
        .map(|segment| plain(segment))
        .collect::<Vec<_>>()
        .join("::")
}

/// Strips the generics from a path segment. For an impl block, returns the name of its type, or
/// else of its trait.
fn plain(segment: &str) -> &str {
    let Some(inner) = segment
        .strip_prefix('<')
        .and_then(|rest| rest.strip_suffix('>'))
    else {
        return segment
            .split('<')
            .next()
            .unwrap_or(segment)
            .trim_start_matches("r#");
    };
    let (self_type, of_trait) = match inner.strip_prefix("impl ") {
        Some(header) => match split(header, " for ")[..] {
            [of_trait, self_type] => (self_type, of_trait),
            _ => (header, ""),
        },
        None => match split(inner, " as ")[..] {
            [self_type, of_trait] => (self_type, of_trait),
            _ => (inner, ""),
        },
    };
    type_name(self_type)
        .or_else(|| type_name(of_trait))
        .unwrap_or(inner)
}

/// Returns a type's unqualified name. Returns `None` for tuples, slices, pointers, functions and
/// type parameters.
fn type_name(mut path: &str) -> Option<&str> {
    while let Some(rest) = ["&", "mut ", "dyn ", "'_ ", "(dyn "]
        .iter()
        .find_map(|prefix| path.strip_prefix(prefix))
    {
        path = rest;
    }
    let path = path.split(['<', '+']).next()?.trim_end();
    let is_path = path
        .chars()
        .all(|c| c.is_alphanumeric() || "_:#{}".contains(c));
    path.rsplit("::")
        .next()
        .filter(|name| is_path && !matches!(*name, "" | "_"))
        .map(|name| name.trim_start_matches("r#"))
}

/// Splits at `separator` outside all brackets.
fn split<'a>(text: &'a str, separator: &str) -> Vec<&'a str> {
    let (mut parts, mut start, mut depth) = (Vec::new(), 0, 0i32);
    for (at, c) in text.char_indices() {
        let arrow = text[..at].ends_with('-');
        depth += i32::from("<([".contains(c)) - i32::from(">)]".contains(c) && !arrow);
        if depth == 0 && at >= start && text[at..].starts_with(separator) {
            parts.push(&text[start..at]);
            start = at + separator.len();
        }
    }
    parts.push(&text[start..]);
    parts
}

#[cfg(test)]
mod tests {
    #[test]
    fn names() {
        for (path, name) in [
            ("app::main", "app::main"),
            (
                "app::loader::load::{{closure}}::{{closure}}",
                "loader::load",
            ),
            ("app::Model<_, fn() -> a::B>::forward", "Model::forward"),
            ("app::r#type::r#match", "type::match"),
            ("<app::Model<_> as core::ops::Add<a::B>>::add", "Model::add"),
            (
                "app::inner::<impl a::Engine for &mut b::Model<_>>::run",
                "Model::run",
            ),
            ("app::inner::<impl b::Model<u8>>::run", "Model::run"),
            ("<u8 as app::Engine>::run", "u8::run"),
            ("<(a::A, b::B) as app::Engine<u8>>::run", "Engine::run"),
            ("<[a::A; 3] as app::Engine>::run", "Engine::run"),
            ("<fn(u8) -> u8 as app::Engine>::run", "Engine::run"),
            ("<*const a::A as app::Engine>::run", "Engine::run"),
            ("<&_ as app::Engine>::run", "Engine::run"),
            ("<dyn app::Engine + core::marker::Send>::run", "Engine::run"),
            (
                "<app::f::{{closure}}::Local as a::Engine>::run",
                "Local::run",
            ),
        ] {
            assert_eq!(super::of(&format!("{path}::item")), name);
        }
    }
}
