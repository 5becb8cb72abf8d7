//! The difference between off and on that docs/libraries.md states.

pub const fn discard(_range: gpu_annotate::Range) {}
