//! Creation of a call site's label from its compile-time description.

use super::default_name;
use gpu_annotate_core::backends::runtime::Runtime;
use gpu_annotate_core::labels::domain::DomainEntry;
use gpu_annotate_core::labels::label::{Constants, Label};
use gpu_annotate_core::text::{CleanStr, CleanString};
use gpu_annotate_types::meta::Meta;
use gpu_annotate_types::value::Value;

/// Creates the site's label. Returns `None` if the filter hides the site, or if no back end wants
/// its domain.
pub fn label_of(runtime: &Runtime, meta: &Meta) -> Option<&'static Label> {
    let name = match meta.name {
        Some(name) => CleanString::of(name),
        None => CleanString::of(&default_name::of(meta.path)),
    };
    let places = [meta.module, function_of(meta)];
    let filter = &runtime.settings.filter;
    if Some(meta.level) > filter.finest_of_any(meta.domain, &places, name.get().as_str()) {
        return None;
    }
    let domain = DomainEntry::permanent(CleanString::of(meta.domain).get());
    if !runtime.backends.iter().any(|backend| backend.wants(domain)) {
        return None;
    }
    Some(match meta.unit {
        Some(unit) => Label::shared(domain, name.get(), CleanString::of(unit).get()),
        None => Label::new(
            domain,
            name.get(),
            CleanStr::EMPTY,
            Box::leak(Box::new(constants(meta))),
        ),
    })
}

/// Returns the path of the function that contains the site.
fn function_of(meta: &Meta) -> &'static str {
    let mut path = meta
        .path
        .rsplit_once("::")
        .map_or(meta.path, |(outer, _)| outer);
    while let Some(outer) = path.strip_suffix("::{{closure}}") {
        path = outer;
    }
    path
}

fn constants(meta: &Meta) -> Constants {
    let clean = |text| CleanString::of(text).get().leak();
    let fields = meta
        .fields
        .iter()
        .map(|(key, literal)| (clean(key), literal.map(clean)));
    let category = match (meta.category_name, meta.category_id) {
        (Some(name), _) => Some(Value::Str(clean(name).as_str())),
        (None, 0) => None,
        (None, id) => Some(Value::U64(id.into())),
    };
    Constants {
        location: Some((meta.file, meta.line)),
        origin: origin(meta),
        is_template: meta.is_template,
        color: meta.color,
        category,
        level: meta.level,
        sync: meta.sync,
        is_lifetime: false,
        fields: fields.collect::<Vec<_>>().leak(),
    }
}

/// Returns a key that separates sites whose names match by accident, such as two default names. It
/// is empty for a name that the user wrote, since sites that share such a name belong in one row.
fn origin(meta: &Meta) -> &'static str {
    match meta.name {
        None => function_of(meta),
        Some(template) if meta.is_template && !has_words(template) => {
            format!("{}:{}", meta.file, meta.line).leak()
        }
        Some(_) => "",
    }
}

/// Returns whether a format string has a letter or a digit outside its placeholders.
fn has_words(template: &str) -> bool {
    let without_escapes = template.replace("{{", "");
    let mut literal_parts = without_escapes.split(['{', '}']).step_by(2);
    literal_parts.any(|part| part.contains(char::is_alphanumeric))
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_template_of_placeholders_alone_has_no_words() {
        for template in ["{}", "{name}", "{a}::{b:?}", "[{0:>8}] {}", "{{{x}}}"] {
            assert!(!super::has_words(template), "{template}");
        }
        for template in ["layer {i}", "{}x", "{a} to {b}", "{{a}} {}"] {
            assert!(super::has_words(template), "{template}");
        }
    }
}
