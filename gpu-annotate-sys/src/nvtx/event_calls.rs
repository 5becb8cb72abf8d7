//! The fast path for marks and ranges: the tool's functions for one domain, looked up once.
//!
//! The default domain and named domains use different NVTX functions. Each has a type of its own, so
//! that an event does not branch on the domain.

use super::abi::{self, CORE, CORE2, EventAttributes};
use super::tables::{CELLS, function};
use super::{Attributes, Domain, Tool};

/// Sends marks and ranges in one domain, like the methods of [`Tool`] with the same names.
pub trait EventCalls: Sync + 'static {
    /// Sends a mark.
    fn mark(&self, event: &Attributes<'_>);
    /// Opens a push/pop range on this thread.
    fn push(&self, event: &Attributes<'_>);
    /// Closes this thread's innermost push/pop range of the domain.
    fn pop(&self);
    /// Opens a start/end range, and returns its id.
    fn start(&self, event: &Attributes<'_>) -> u64;
    /// Closes the start/end range with this id.
    fn end(&self, id: u64);
}

/// The tool's functions that take no domain, such as `nvtxRangePushEx`. They serve the default domain.
pub struct PlainCalls {
    mark: unsafe extern "system" fn(&EventAttributes),
    push: unsafe extern "system" fn(&EventAttributes) -> i32,
    pop: unsafe extern "system" fn() -> i32,
    start: unsafe extern "system" fn(&EventAttributes) -> u64,
    end: unsafe extern "system" fn(u64),
}

/// The tool's functions that take a domain, such as `nvtxDomainRangePushEx`, with one named domain.
pub struct DomainCalls {
    domain: Domain,
    mark: unsafe extern "system" fn(usize, &EventAttributes),
    push: unsafe extern "system" fn(usize, &EventAttributes) -> i32,
    pop: unsafe extern "system" fn(usize) -> i32,
    start: unsafe extern "system" fn(usize, &EventAttributes) -> u64,
    end: unsafe extern "system" fn(usize, u64),
}

impl Tool {
    /// Looks up the functions for the default domain. Returns `None` if the tool lacks one of them.
    pub fn plain_calls(self) -> Option<PlainCalls> {
        let cells = &CELLS[CORE];
        // SAFETY: the fields have the signatures of nvtxTypes.h.
        unsafe {
            Some(PlainCalls {
                mark: function(&cells[abi::PLAIN_MARK])?,
                push: function(&cells[abi::PLAIN_PUSH])?,
                pop: function(&cells[abi::PLAIN_POP])?,
                start: function(&cells[abi::PLAIN_START])?,
                end: function(&cells[abi::PLAIN_END])?,
            })
        }
    }

    /// Looks up the functions for a named domain. Returns `None` if the tool lacks one of them.
    pub fn domain_calls(self, domain: Domain) -> Option<DomainCalls> {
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

impl EventCalls for PlainCalls {
    #[inline]
    fn mark(&self, event: &Attributes<'_>) {
        // SAFETY: the tool is never unloaded, and the event's pointers outlive the call.
        unsafe { (self.mark)(&event.0) };
    }

    #[inline]
    fn push(&self, event: &Attributes<'_>) {
        // SAFETY: the tool is never unloaded, and the event's pointers outlive the call.
        unsafe { (self.push)(&event.0) };
    }

    #[inline]
    fn pop(&self) {
        // SAFETY: the tool is never unloaded.
        unsafe { (self.pop)() };
    }

    #[inline]
    fn start(&self, event: &Attributes<'_>) -> u64 {
        // SAFETY: the tool is never unloaded, and the event's pointers outlive the call.
        unsafe { (self.start)(&event.0) }
    }

    #[inline]
    fn end(&self, id: u64) {
        // SAFETY: the tool is never unloaded.
        unsafe { (self.end)(id) };
    }
}

impl EventCalls for DomainCalls {
    #[inline]
    fn mark(&self, event: &Attributes<'_>) {
        // SAFETY: the tool is never unloaded, and the event's pointers outlive the call.
        unsafe { (self.mark)(self.domain.0, &event.0) };
    }

    #[inline]
    fn push(&self, event: &Attributes<'_>) {
        // SAFETY: the tool is never unloaded, and the event's pointers outlive the call.
        unsafe { (self.push)(self.domain.0, &event.0) };
    }

    #[inline]
    fn pop(&self) {
        // SAFETY: the tool is never unloaded.
        unsafe { (self.pop)(self.domain.0) };
    }

    #[inline]
    fn start(&self, event: &Attributes<'_>) -> u64 {
        // SAFETY: the tool is never unloaded, and the event's pointers outlive the call.
        unsafe { (self.start)(self.domain.0, &event.0) }
    }

    #[inline]
    fn end(&self, id: u64) {
        // SAFETY: the tool is never unloaded.
        unsafe { (self.end)(self.domain.0, id) };
    }
}
