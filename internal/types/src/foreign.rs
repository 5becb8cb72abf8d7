//! Describes a call site that our macros did not make, such as that of a `tracing` span.

use super::level::Level;
use core::hash::{Hash, Hasher};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ForeignSite<'a> {
    pub domain: &'static str,
    pub name: &'a str,
    pub level: Level,
    pub module: &'a str,
    /// The site's `tracing` target, which filter rules match in the same way as `module`.
    pub target: &'a str,
    pub file: &'a str,
    pub line: u32,
}

/// Hashes only the line and name: sites are looked up at every event, and these two rarely collide.
impl Hash for ForeignSite<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.line, self.name).hash(hasher);
    }
}
