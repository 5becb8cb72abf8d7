//! The subscription to CUPTI, and the functions that CUPTI then calls.

use super::api_call::ApiCall;
use super::buffer::Buffer;
use super::calls::Cupti;
use super::functions::{self, Function};
use super::resources::{self, Resource};
use super::{abi, pool};
use crate::{Failure, check, os};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

/// Receives CUPTI's callbacks, on any thread. No function may unwind.
///
/// The functions take no `self`, so that those on a launch's path are inlined into the callback.
pub trait Listener {
    /// This thread is entering an observed function.
    fn entered(call: ApiCall<'_>);
    /// This thread is returning from an observed function.
    fn returned(call: ApiCall<'_>);
    /// The driver has changed a graph or a module, inside a call on this thread.
    fn resource_changed(change: Resource);
    /// CUPTI has handed over a buffer of records.
    fn completed(cupti: &Cupti, buffer: &Buffer<'_>);
    /// Records have come in another client's buffer, and are not read.
    fn got_foreign_buffer();
    /// CUPTI has met an error after which it reports nothing more.
    fn gave_up(cupti: &Cupti, code: i32);
}

/// The process's only subscription to CUPTI.
pub struct Subscription {
    cupti: Cupti,
    records_memory: bool,
    times_whole_graphs: AtomicBool,
}

/// The callbacks find the subscription here, since those for buffers take no argument of ours.
static SUBSCRIPTION: OnceLock<Subscription> = OnceLock::new();

const WORK_KINDS: [u32; 4] = [abi::KERNEL, abi::COPY, abi::PEER_COPY, abi::MEMSET];

impl Subscription {
    /// Subscribes `L` to calls, graph changes and device work, and optionally to allocations. It may be
    /// called again only if `cuptiSubscribe` has failed.
    pub fn start<L: Listener>(
        cupti: Cupti,
        records_memory: bool,
    ) -> Result<&'static Self, Failure> {
        // This comes first, since the other calls would displace another client without an error.
        let mut subscriber = null_mut();
        // SAFETY: the pointer is valid, and the callback has the header's type.
        check("cuptiSubscribe", unsafe {
            (cupti.subscribe)(&mut subscriber, on_call::<L>, null_mut())
        })?;

        let subscription = SUBSCRIPTION.get_or_init(|| Self {
            cupti,
            records_memory,
            times_whole_graphs: AtomicBool::new(false),
        });
        let registered = subscription.register::<L>(subscriber);
        let enabled = registered.and_then(|()| subscription.set_tracing(true));
        if enabled.is_err() {
            let _ = subscription.set_tracing(false);
            // SAFETY: the subscriber is ours.
            unsafe { (cupti.unsubscribe)(subscriber) };
        }
        enabled.map(|()| subscription)
    }

    /// Returns the subscription, once `cuptiSubscribe` has succeeded.
    #[inline]
    pub fn get() -> Option<&'static Self> {
        SUBSCRIPTION.get()
    }

    /// Returns the functions of the subscribed library.
    pub fn cupti(&self) -> &Cupti {
        &self.cupti
    }

    /// Sets whether the work that is launched from now on gets records.
    pub fn set_tracing(&self, is_on: bool) -> Result<(), Failure> {
        let memory = self.records_memory.then_some(abi::MEMORY);
        let mut kinds = WORK_KINDS.into_iter().chain(memory);
        kinds.try_for_each(|kind| self.set_kind(kind, is_on))
    }

    /// Returns whether a graph replay gets one record, instead of one for each node.
    #[inline]
    pub fn times_whole_graphs(&self) -> bool {
        self.times_whole_graphs.load(SeqCst)
    }

    /// Changes [`Self::times_whole_graphs`]. Inside an entry callback, it applies to that call.
    ///
    /// While the setting is on, CUPTI 13.0 crashes at the launch of any executable graph that was not
    /// instantiated with it on.
    pub fn set_whole_graphs(&self, is_on: bool) -> Result<(), Failure> {
        if self.times_whole_graphs() != is_on {
            self.set_kind(abi::WHOLE_GRAPH, is_on)?;
            self.times_whole_graphs.store(is_on, SeqCst);
        }
        Ok(())
    }

    /// Makes CUPTI hand over the buffers whose work has all finished. It does not wait for a device.
    pub fn flush_finished(&self) -> Result<(), Failure> {
        self.flush(0)
    }

    /// Makes CUPTI hand over all buffers. Work that has not finished comes without times.
    pub fn flush_all(&self) -> Result<(), Failure> {
        self.flush(abi::FLUSH_FORCED)
    }

    /// Returns whether CUPTI holds a buffer, as it does from a launch until its record is handed over.
    pub fn holds_records(&self) -> bool {
        pool::any_lent()
    }

    fn set_kind(&self, kind: u32, is_on: bool) -> Result<(), Failure> {
        let (name, function) = match is_on {
            true => ("cuptiActivityEnable", self.cupti.enable),
            false => ("cuptiActivityDisable", self.cupti.disable),
        };
        // SAFETY: the function takes a plain number.
        check(name, unsafe { function(kind) })
    }

    fn flush(&self, flags: u32) -> Result<(), Failure> {
        // SAFETY: the function takes a plain number, and the buffer callbacks are registered.
        let code = unsafe { (self.cupti.flush)(flags) };
        check("cuptiActivityFlushAll", code)
    }

    fn register<L: Listener>(&self, subscriber: *mut c_void) -> Result<(), Failure> {
        let cupti = &self.cupti;
        // SAFETY: the callbacks have the header's types.
        check("cuptiActivityRegisterCallbacks", unsafe {
            (cupti.register_buffers)(lend_buffer, take_buffer_back::<L>)
        })?;

        let observed = functions::observed_functions(cupti, self.records_memory);
        functions::remember(&observed);
        let calls = observed.iter().map(|(function, ..)| function.callback());
        let changes = resources::CALLBACKS.map(|id| (abi::RESOURCES, id));
        for (domain, id) in calls.chain(changes).chain([(abi::STATE, abi::FATAL_ERROR)]) {
            // Errors are ignored: older releases refuse the callbacks that they lack, and a call that
            // is not reported only leaves its work without a range.
            // SAFETY: the subscriber is ours.
            unsafe { (cupti.enable_callback)(1, subscriber, domain, id) };
        }
        Ok(())
    }
}

unsafe extern "system" fn on_call<L: Listener>(
    _user_data: *mut c_void,
    domain: u32,
    id: u32,
    data: *const c_void,
) {
    if !matches!(domain, abi::DRIVER_CALLS | abi::RUNTIME_CALLS) {
        // SAFETY: these are the arguments of a callback.
        return unsafe { on_notice::<L>(domain, id, data) };
    }
    // SAFETY: these two domains pass this struct.
    let data = unsafe { &*data.cast::<abi::Call>() };
    // SAFETY: the data is this callback's.
    let call = unsafe { ApiCall::new(Function::new(domain, id), data) };
    if data.site == abi::CALL_ENTERED {
        L::entered(call);
    } else {
        L::returned(call);
    }
}

/// Handles a callback that is not an API call.
///
/// # Safety
/// CUPTI has passed these arguments to the running callback.
#[inline(never)]
unsafe fn on_notice<L: Listener>(domain: u32, id: u32, data: *const c_void) {
    let Some(Subscription { cupti, .. }) = SUBSCRIPTION.get().filter(|_| !data.is_null()) else {
        return;
    };
    match (domain, id) {
        (abi::RESOURCES, _) => {
            // SAFETY: this domain passes this struct.
            if let Some(change) = unsafe { resources::read(cupti, id, &*data.cast()) } {
                L::resource_changed(change);
            }
        }
        (abi::STATE, abi::FATAL_ERROR) => {
            // SAFETY: this domain passes this struct.
            L::gave_up(cupti, unsafe { (*data.cast::<abi::Notification>()).result });
        }
        _ => {}
    }
}

unsafe extern "system" fn lend_buffer(
    memory: *mut *mut u8,
    bytes: *mut usize,
    records: *mut usize,
) {
    let loan = pool::lend(os::monotonic_ns());
    // SAFETY: CUPTI passes valid pointers.
    unsafe { (*memory, *bytes, *records) = (loan.memory, loan.bytes, loan.records) };
}

unsafe extern "system" fn take_buffer_back<L: Listener>(
    _context: *mut c_void,
    _stream: u32,
    memory: *mut u8,
    _size: usize,
    filled: usize,
) {
    let Some(Subscription { cupti, .. }) = SUBSCRIPTION.get() else {
        return;
    };
    let read = |bytes: &[u8]| {
        let bytes = &bytes[..filled.min(bytes.len())];
        L::completed(cupti, &Buffer { cupti, bytes });
    };
    // SAFETY: CUPTI calls this when it is done with the memory.
    if !memory.is_null() && !unsafe { pool::take_back(memory, read) } {
        L::got_foreign_buffer();
    }
}
