//! The core calls: events, domains, names, resources and synchronisation objects.

use super::abi::{self, CORE, CORE2, CUDA, EventAttributes, SYNC};
use super::tables::{CELLS, function};
use super::{Attributes, Text, Tool};
use std::ffi::{CStr, c_char};
use std::num::NonZeroUsize;
use std::sync::atomic::Ordering::Relaxed;

/// Calls a function in the core tables. Evaluates to `None` if the tool does not implement it.
macro_rules! call {
    ($module:ident, $id:expr, ($($argument:expr => $type:ty),*) $(-> $result:ty)?) => {
        // SAFETY: each use gives the signature of nvtxTypes.h, and pointers that outlive the call.
        unsafe {
            function::<unsafe extern "system" fn($($type),*) $(-> $result)?>(&CELLS[$module][$id]).map(|f| f($($argument),*))
        }
    };
}

/// A domain's handle.
#[derive(Clone, Copy, Default)]
pub struct Domain(pub(super) usize);

/// A named resource's handle.
pub struct Resource(NonZeroUsize);

/// A synchronisation object's handle.
pub struct SyncUser(NonZeroUsize);

impl Domain {
    /// Returns whether this is the default domain, whose handle is null.
    pub fn is_default(self) -> bool {
        self.0 == 0
    }

    /// Makes a call in the form that suits this domain, or in the other form if the tool lacks that.
    ///
    /// The default domain needs the plain form, because CUPTI drops domain calls with a null handle.
    #[inline(always)]
    fn choose_call<R>(
        self,
        plain_call: impl FnOnce() -> Option<R>,
        domain_call: impl FnOnce() -> Option<R>,
    ) -> Option<R> {
        if self.is_default() {
            plain_call().or_else(domain_call)
        } else {
            domain_call().or_else(plain_call)
        }
    }

    /// Returns the handle as a number.
    pub fn to_bits(self) -> u64 {
        self.0 as u64
    }

    /// Restores a handle from a number.
    ///
    /// # Safety
    /// `bits` must come from [`Self::to_bits`].
    pub unsafe fn from_bits(bits: u64) -> Self {
        Self(bits as usize)
    }
}

/// The kinds of CUDA object that can be named by their handle.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the variants name their objects")]
pub enum CudaObject {
    Context = abi::NAME_CONTEXT as isize,
    Stream = abi::NAME_STREAM as isize,
    Event = abi::NAME_EVENT as isize,
}

/// A step in the use of a synchronisation object.
#[derive(Clone, Copy)]
#[allow(missing_docs, reason = "the variants name their steps")]
pub enum SyncStep {
    Acquire = abi::SYNC_ACQUIRE as isize,
    Failed = abi::SYNC_FAILED as isize,
    Success = abi::SYNC_SUCCESS as isize,
    Releasing = abi::SYNC_RELEASING as isize,
}

impl Tool {
    /// Sends a mark.
    #[inline]
    pub fn mark(self, domain: Domain, event: &Attributes<'_>) {
        domain.choose_call(
            || call!(CORE, abi::PLAIN_MARK, (&event.0 => &EventAttributes)),
            || call!(CORE2, abi::MARK, (domain.0 => usize, &event.0 => &EventAttributes)),
        );
    }

    /// Opens a push/pop range on this thread. The tool's result is ignored: nsys always returns -1.
    #[inline]
    pub fn push(self, domain: Domain, event: &Attributes<'_>) {
        domain.choose_call(
            || call!(CORE, abi::PLAIN_PUSH, (&event.0 => &EventAttributes) -> i32),
            || call!(CORE2, abi::PUSH, (domain.0 => usize, &event.0 => &EventAttributes) -> i32),
        );
    }

    /// Closes this thread's innermost push/pop range of `domain`.
    #[inline]
    pub fn pop(self, domain: Domain) {
        domain.choose_call(
            || call!(CORE, abi::PLAIN_POP, () -> i32),
            || call!(CORE2, abi::POP, (domain.0 => usize) -> i32),
        );
    }

    /// Opens a start/end range, and returns its id.
    pub fn start(self, domain: Domain, event: &Attributes<'_>) -> u64 {
        let id = domain.choose_call(
            || call!(CORE, abi::PLAIN_START, (&event.0 => &EventAttributes) -> u64),
            || call!(CORE2, abi::START, (domain.0 => usize, &event.0 => &EventAttributes) -> u64),
        );
        id.unwrap_or(0)
    }

    /// Closes the start/end range with this id.
    pub fn end(self, domain: Domain, id: u64) {
        domain.choose_call(
            || call!(CORE, abi::PLAIN_END, (id => u64)),
            || call!(CORE2, abi::END, (domain.0 => usize, id => u64)),
        );
    }

    /// Creates a named domain. Returns the default domain if the tool does not support domains.
    pub fn create_domain(self, name: &CStr) -> Domain {
        Domain(
            call!(CORE2, abi::DOMAIN_CREATE, (name.as_ptr() => *const c_char) -> usize)
                .unwrap_or(0),
        )
    }

    /// Destroys a named domain.
    ///
    /// # Safety
    /// Neither the domain nor anything registered in it may be used again.
    pub unsafe fn destroy_domain(self, domain: Domain) {
        if !domain.is_default() {
            call!(CORE2, abi::DOMAIN_DESTROY, (domain.0 => usize));
        }
    }

    fn can_register_strings(self) -> bool {
        !CELLS[CORE2][abi::REGISTER_STRING].load(Relaxed).is_null()
    }

    /// Registers a string. Returns `None` if the tool does not support that. There is no plain form
    /// of this call, and CUPTI accepts a null domain here.
    pub fn register(self, domain: Domain, text: &CStr) -> Option<Text> {
        let handle = call!(CORE2, abi::REGISTER_STRING, (domain.0 => usize, text.as_ptr() => *const c_char) -> usize);
        NonZeroUsize::new(handle?).map(Text)
    }

    /// Returns whether it is safe to register a counter or a schema. `name` is any name that it
    /// will contain.
    ///
    /// nsys aborts at such a registration in a forked child that it does not trace. There it also
    /// returns null for registered strings, which is how this detects the case.
    pub(super) fn accepts_definitions(self, domain: Domain, name: &CStr) -> bool {
        !self.is_in_forked_child()
            || !domain.is_default()
            || !self.can_register_strings()
            || self.register(domain, name).is_some()
    }

    /// Names a category of `domain`.
    pub fn name_category(self, domain: Domain, id: u32, name: &CStr) {
        let name = name.as_ptr();
        let plain_call =
            || call!(CORE, abi::PLAIN_NAME_CATEGORY, (id => u32, name => *const c_char));
        domain.choose_call(
            // Each domain has its own ids, so the plain call is no fallback for a named domain.
            || domain.is_default().then(plain_call).flatten(),
            || call!(CORE2, abi::NAME_CATEGORY, (domain.0 => usize, id => u32, name => *const c_char)),
        );
    }

    /// Names the calling thread.
    pub fn name_thread(self, name: &CStr) {
        call!(CORE, abi::NAME_THREAD, (crate::os::thread_id() => u32, name.as_ptr() => *const c_char));
    }

    /// Names a CUDA device.
    pub fn name_device(self, ordinal: i32, name: &CStr) {
        call!(CUDA, abi::NAME_DEVICE, (ordinal => i32, name.as_ptr() => *const c_char));
    }

    /// Names a CUDA context, stream or event. The tool is trusted not to read through `handle`.
    pub fn name_object(self, object: CudaObject, handle: usize, name: &CStr) {
        call!(CUDA, object as usize, (handle => usize, name.as_ptr() => *const c_char));
    }

    /// Names the object `identifier`, whose type is one of the `abi::RESOURCE_*` constants. The
    /// tool is trusted not to read through it.
    pub fn create_resource(
        self,
        domain: Domain,
        identifier_type: i32,
        identifier: u64,
        name: &CStr,
    ) -> Option<Resource> {
        let mut attributes = abi::ResourceAttributes {
            version: abi::VERSION,
            size: size_of::<abi::ResourceAttributes>() as u16,
            identifier_type,
            identifier,
            message_type: abi::MESSAGE_NARROW,
            message: name.as_ptr(),
        };
        let handle = call!(CORE2, abi::RESOURCE_CREATE, (domain.0 => usize, &mut attributes => &mut abi::ResourceAttributes) -> usize);
        NonZeroUsize::new(handle?).map(Resource)
    }

    /// Removes a resource's name.
    pub fn destroy_resource(self, resource: Resource) {
        call!(CORE2, abi::RESOURCE_DESTROY, (resource.0.get() => usize));
    }

    /// Creates a synchronisation object. Returns `None` if the tool does not track such objects.
    pub fn create_sync(self, domain: Domain, name: &CStr) -> Option<SyncUser> {
        let attributes = abi::SyncAttributes {
            version: abi::VERSION,
            size: size_of::<abi::SyncAttributes>() as u16,
            message_type: abi::MESSAGE_NARROW,
            message: name.as_ptr(),
        };
        let handle = call!(SYNC, abi::SYNC_CREATE, (domain.0 => usize, &attributes => &abi::SyncAttributes) -> usize);
        NonZeroUsize::new(handle?).map(SyncUser)
    }

    /// Reports a step in the use of a synchronisation object.
    pub fn sync_step(self, object: &SyncUser, step: SyncStep) {
        call!(SYNC, step as usize, (object.0.get() => usize));
    }

    /// Destroys a synchronisation object.
    pub fn destroy_sync(self, object: SyncUser) {
        call!(SYNC, abi::SYNC_DESTROY, (object.0.get() => usize));
    }
}
