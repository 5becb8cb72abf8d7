//! The most frequent calls in one domain, with the tool's functions looked up once.

use super::abi::{self, CORE2, EventAttributes};
use super::tables::{CELLS, function};
use super::{Attributes, Domain, Tool};

/// The result of [`Tool::calls_in`].
pub struct DomainCalls {
    domain: Domain,
    mark: unsafe extern "system" fn(usize, &EventAttributes),
    push: unsafe extern "system" fn(usize, &EventAttributes) -> i32,
    pop: unsafe extern "system" fn(usize) -> i32,
    start: unsafe extern "system" fn(usize, &EventAttributes) -> u64,
    end: unsafe extern "system" fn(usize, u64),
}

impl Tool {
    /// `None` if the tool lacks one of the calls.
    pub fn calls_in(self, domain: Domain) -> Option<DomainCalls> {
        let cells = &CELLS[CORE2];
        // SAFETY: the fields have the signatures of nvtxTypes.h.
        unsafe {
            Some(DomainCalls {
                domain,
                mark: function(&cells[abi::MARK])?,
                push: function(&cells[abi::PUSH])?,
                pop: function(&cells[abi::POP])?,
                start: function(&cells[abi::START])?,
                end: function(&cells[abi::END])?,
            })
        }
    }
}

impl DomainCalls {
    /// As [`Tool::mark`].
    #[inline]
    pub fn mark(&self, event: &Attributes<'_>) {
        // SAFETY: the tool is never unloaded, and the event's pointers outlive the call.
        unsafe { (self.mark)(self.domain.0, &event.0) };
    }

    /// As [`Tool::push`].
    #[inline]
    pub fn push(&self, event: &Attributes<'_>) {
        // SAFETY: as for `mark`.
        unsafe { (self.push)(self.domain.0, &event.0) };
    }

    /// As [`Tool::pop`].
    #[inline]
    pub fn pop(&self) {
        // SAFETY: the tool is never unloaded.
        unsafe { (self.pop)(self.domain.0) };
    }

    /// As [`Tool::start`].
    #[inline]
    pub fn start(&self, event: &Attributes<'_>) -> u64 {
        // SAFETY: as for `mark`.
        unsafe { (self.start)(self.domain.0, &event.0) }
    }

    /// As [`Tool::end`].
    #[inline]
    pub fn end(&self, id: u64) {
        // SAFETY: as for `pop`.
        unsafe { (self.end)(self.domain.0, id) };
    }
}
