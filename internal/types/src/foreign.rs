//! A call site of another library, which has no static of ours.

use super::level::Level;
use core::hash::{Hash, Hasher};

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ForeignSite<'a> {
    pub domain: &'static str,
    pub name: &'a str,
    pub level: Level,
    pub module: &'a str,
    /// A second path for the filter.
    pub target: &'a str,
    pub file: &'a str,
    pub line: u32,
}

/// Sites are looked up for each event, and these two tell nearly all of them apart.
impl Hash for ForeignSite<'_> {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        (self.line, self.name).hash(hasher);
    }
}
