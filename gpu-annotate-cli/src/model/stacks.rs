//! Matches each pop to its push.

use super::annotation::Annotation;
use super::event::Event;
use super::thread::{PerThread, Thread};

/// The open push/pop ranges of each thread, outermost first, with a `T` for each.
pub struct Stacks<T>(PerThread<Vec<T>>);

impl<T> Default for Stacks<T> {
    fn default() -> Self {
        Self(PerThread::default())
    }
}

impl<T> Stacks<T> {
    /// Takes in any event. A push stores what `keep` returns, and its pop gives that back.
    #[inline(always)]
    pub fn follow(
        &mut self,
        thread: &Thread,
        event: &Event<'_>,
        keep: impl FnOnce(&Annotation<'_>, Option<&T>) -> T,
    ) -> Option<T> {
        match event {
            Event::Push(annotation) => {
                let open = self.0.get(thread, Vec::new);
                open.push(keep(annotation, open.last()));
                None
            }
            Event::Pop { beneath: 0, .. } => self.0.get(thread, Vec::new).pop(),
            Event::Pop { beneath, .. } => {
                let open = self.0.get(thread, Vec::new);
                Some(open.remove(open.len().checked_sub(beneath + 1)?))
            }
            Event::ThreadEnd => {
                self.0.remove(thread);
                None
            }
            _ => None,
        }
    }

    /// The thread's open ranges, outermost first.
    #[inline]
    pub fn open(&mut self, thread: &Thread) -> &mut [T] {
        self.0.get(thread, Vec::new)
    }
}
