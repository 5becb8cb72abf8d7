//! The constant metadata that a macro expansion provides for its call site.

use super::color::Color;
use super::level::Level;
use core::marker::PhantomData;

/// A marker whose name the compiler prints when a future that must be `Send` holds a `scope!`.
pub enum UseStartInsteadOfScopeAcrossAwait {}
pub type NotSend = PhantomData<*const UseStartInsteadOfScopeAcrossAwait>;

/// The key of each field at a call site, paired with its value if that is a string literal.
pub type FieldKeys = &'static [(&'static str, Option<&'static str>)];

/// Everything that is known about a call site at compile time.
#[derive(Clone, Copy)]
pub struct Meta {
    /// The path of an item inside the annotated function, from which the default name is derived.
    pub path: &'static str,
    pub module: &'static str,
    pub file: &'static str,
    pub line: u32,
    pub name: Option<&'static str>,
    /// Whether `name` is a format string.
    pub is_template: bool,
    pub domain: &'static str,
    /// The unit of a counter. `None` at every other kind of call site.
    pub unit: Option<&'static str>,
    pub level: Level,
    pub color: Color,
    pub category_name: Option<&'static str>,
    pub category_id: u32,
    pub sync: bool,
    pub fields: FieldKeys,
}

// Not inlined, because a call takes less code than building a `Meta`, and runs once for each site.
impl Meta {
    #[inline(never)]
    pub fn new(path: &'static str, module: &'static str, file: &'static str, line: u32) -> Self {
        Self {
            path,
            module,
            file,
            line,
            name: None,
            is_template: false,
            domain: "",
            unit: None,
            level: Level::Info,
            color: Color::NONE,
            category_name: None,
            category_id: 0,
            sync: false,
            fields: &[],
        }
    }

    #[inline(never)]
    pub fn name(self, name: &'static str) -> Self {
        Self {
            name: Some(name),
            ..self
        }
    }

    #[inline(never)]
    pub fn template(self, name: &'static str) -> Self {
        Self {
            is_template: true,
            ..self.name(name)
        }
    }

    #[inline(never)]
    pub fn domain(self, domain: &'static str) -> Self {
        Self { domain, ..self }
    }

    #[inline(never)]
    pub fn unit(self, unit: &'static str) -> Self {
        Self {
            unit: Some(unit),
            ..self
        }
    }

    #[inline(never)]
    pub fn level(self, level: Level) -> Self {
        Self { level, ..self }
    }

    #[inline(never)]
    pub fn color(self, argb: u32) -> Self {
        Self {
            color: Color::argb(argb),
            ..self
        }
    }

    #[inline(never)]
    pub fn category_name(self, name: &'static str) -> Self {
        Self {
            category_name: Some(name),
            ..self
        }
    }

    #[inline(never)]
    pub fn category_id(self, category_id: u32) -> Self {
        Self {
            category_id,
            ..self
        }
    }

    #[inline(never)]
    pub fn sync(self) -> Self {
        Self { sync: true, ..self }
    }

    #[inline(never)]
    pub fn fields(self, fields: FieldKeys) -> Self {
        Self { fields, ..self }
    }
}
