//! The begins and ends of an encoder's scopes, which are encoded only when the encoder is next used.
//!
//! A pass locks its encoder, and after `forget_lifetime` it may still be open where a scope begins or
//! ends. A command at that moment would invalidate the encoder. At the program's own next use the
//! encoder must be unlocked, and nothing can be encoded in between, so the order stays the same.

use crate::timestamps::Timestamps;
use std::fmt::Display;

/// The scopes of one encoder. It stays empty unless the recorder is recording.
#[derive(Default)]
pub struct Scopes {
    pending: Vec<Edge>,
    /// The scopes whose begin is encoded and whose end is not, innermost last. Each has the index of
    /// its span, or `None` if no query was free for its begin.
    open: Vec<Option<usize>>,
}

enum Edge {
    /// The begin of the scope whose span has this index.
    Begin(usize),
    End,
}

impl Scopes {
    /// Begins a scope if the recorder is recording, and returns whether it did.
    pub fn begin(&mut self, name: impl Display, timestamps: &mut Timestamps) -> bool {
        if !timestamps.is_timing() {
            return false;
        }
        let span = timestamps.add_scope(name);
        self.pending.push(Edge::Begin(span));
        true
    }

    /// Ends the innermost scope.
    pub fn end(&mut self) {
        self.pending.push(Edge::End);
    }

    #[inline]
    pub fn has_pending(&self) -> bool {
        !self.pending.is_empty()
    }

    /// Encodes the timestamps of the begins and ends that are pending.
    pub fn encode_pending(
        &mut self,
        timestamps: &mut Timestamps,
        encoder: &mut wgpu::CommandEncoder,
    ) {
        for edge in self.pending.drain(..) {
            match edge {
                Edge::Begin(span) => {
                    let is_timed = timestamps.begin_scope(span, encoder);
                    self.open.push(is_timed.then_some(span));
                }
                Edge::End => {
                    if let Some(span) = self.open.pop().flatten() {
                        timestamps.end_scope(span, encoder);
                    }
                }
            }
        }
    }

    /// Encodes what is pending, and ends any scope that was leaked with `mem::forget`.
    pub fn finish(&mut self, timestamps: &mut Timestamps, encoder: &mut wgpu::CommandEncoder) {
        self.encode_pending(timestamps, encoder);
        self.pending.resize_with(self.open.len(), || Edge::End);
        self.encode_pending(timestamps, encoder);
    }
}
