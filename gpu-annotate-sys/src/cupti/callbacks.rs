//! Subscribing to CUPTI, and the functions that it then calls.

use super::calls::constant_text;
use super::{Buffer, Call, Cupti, abi, lent};
use crate::{Failure, check};
use std::ffi::c_void;
use std::ptr::null_mut;
use std::sync::OnceLock;

/// Who hears from CUPTI, on any thread. No method may unwind.
pub trait Listener: Sync {
    /// This thread has entered `function`.
    fn calling(&self, correlation: u32, call: Call, function: &'static str);
    /// Work has finished.
    fn completed(&self, cupti: &Cupti, buffer: &Buffer<'_>);
    /// Records have come in another client's buffer, and are not read.
    fn got_foreign_buffer(&self);
    /// CUPTI had no room for so many records.
    fn dropped(&self, count: u64);
    /// CUPTI has met an error after which it reports nothing more.
    fn gave_up(&self, cupti: &Cupti, code: i32);
}

/// The process's one subscription.
pub struct Subscription {
    cupti: Cupti,
    listener: &'static dyn Listener,
}

/// Buffer callbacks take no argument of ours.
static SUBSCRIPTION: OnceLock<Subscription> = OnceLock::new();

const KINDS: [u32; 4] = [abi::KERNEL, abi::COPY, abi::PEER_COPY, abi::MEMSET];

impl Subscription {
    /// Has kernels, copies and memsets reported to `listener`. Only if `cuptiSubscribe` fails may it
    /// be called again.
    pub fn start(cupti: Cupti, listener: &'static dyn Listener) -> Result<&'static Self, Failure> {
        // This comes first, since the other calls would displace another client without an error.
        let mut subscriber = null_mut();
        // SAFETY: the pointer is valid, and the callback has the header's type.
        check("cuptiSubscribe", unsafe {
            (cupti.subscribe)(&mut subscriber, on_call, null_mut())
        })?;

        let subscription = SUBSCRIPTION.get_or_init(|| Self { cupti, listener });
        let enabled = register(&cupti, subscriber).and_then(|()| subscription.set_tracing(true));
        if enabled.is_err() {
            let _ = subscription.set_tracing(false);
            // SAFETY: the subscriber is ours.
            unsafe { (cupti.unsubscribe)(subscriber) };
        }
        enabled.map(|()| subscription)
    }

    /// The library's functions.
    pub fn cupti(&self) -> &Cupti {
        &self.cupti
    }

    /// Whether the work that is launched from now on gets records.
    pub fn set_tracing(&self, is_on: bool) -> Result<(), Failure> {
        let (name, function) = match is_on {
            true => ("cuptiActivityEnable", self.cupti.enable),
            false => ("cuptiActivityDisable", self.cupti.disable),
        };
        // SAFETY: it takes a plain number.
        let set = |kind| check(name, unsafe { function(kind) });
        KINDS.into_iter().try_for_each(set)
    }

    /// Has CUPTI hand over the buffers whose work has all finished. It does not wait for a device.
    pub fn flush_finished(&self) -> Result<(), Failure> {
        self.flush(0)
    }

    /// Has CUPTI hand over all buffers. Work that has not finished comes without times.
    pub fn flush_all(&self) -> Result<(), Failure> {
        self.flush(abi::FLUSH_FORCED)
    }

    /// Whether CUPTI holds a buffer, as it does from a launch until its record is handed over.
    pub fn holds_records(&self) -> bool {
        lent::any()
    }

    fn flush(&self, flags: u32) -> Result<(), Failure> {
        // SAFETY: takes a plain number, and the buffer callbacks are registered.
        let code = unsafe { (self.cupti.flush)(flags) };
        check("cuptiActivityFlushAll", code)?;
        match self.cupti.take_dropped() {
            0 => {}
            count => self.listener.dropped(count),
        }
        Ok(())
    }
}

fn register(cupti: &Cupti, subscriber: *mut c_void) -> Result<(), Failure> {
    // SAFETY: the subscriber is ours, and the callbacks have the headers' types.
    unsafe {
        check(
            "cuptiActivityRegisterCallbacks",
            (cupti.register_buffers)(lend_buffer, take_buffer_back),
        )?;
        for domain in [abi::DRIVER_CALLS, abi::RUNTIME_CALLS] {
            for (id, _) in cupti.launch_calls(domain) {
                // A call that CUPTI refuses to report only leaves its work without a range.
                (cupti.enable_callback)(1, subscriber, domain, id);
            }
        }
        // Release 11.8 has no such notice, and refuses.
        (cupti.enable_callback)(1, subscriber, abi::STATE, abi::FATAL_ERROR);
    }
    Ok(())
}

unsafe extern "system" fn on_call(_: *mut c_void, domain: u32, id: u32, data: *const c_void) {
    let Some(subscription) = SUBSCRIPTION.get() else {
        return;
    };
    match (domain, id) {
        (abi::DRIVER_CALLS | abi::RUNTIME_CALLS, _) => {
            // SAFETY: these domains pass this struct.
            let call = unsafe { &*data.cast::<abi::Call>() };
            if call.site == abi::CALL_ENTERED {
                // SAFETY: the header promises a global constant.
                let function = unsafe { constant_text(call.function) }.unwrap_or("launch");
                let kind = Call::of(function).unwrap_or(Call::Transfer);
                subscription
                    .listener
                    .calling(call.correlation, kind, function);
            }
        }
        (abi::STATE, abi::FATAL_ERROR) => {
            // SAFETY: this domain passes this struct.
            let code = unsafe { (*data.cast::<abi::Notification>()).result };
            subscription.listener.gave_up(&subscription.cupti, code);
        }
        _ => {}
    }
}

unsafe extern "system" fn lend_buffer(buffer: *mut *mut u8, size: *mut usize, most: *mut usize) {
    let memory = lent::lend();
    // SAFETY: CUPTI passes valid pointers. It takes a null buffer as a refusal.
    unsafe {
        *buffer = memory;
        *size = if memory.is_null() {
            0
        } else {
            lent::LAYOUT.size()
        };
        *most = lent::MOST_RECORDS;
    }
}

unsafe extern "system" fn take_buffer_back(
    _context: *mut c_void,
    _stream: u32,
    memory: *mut u8,
    _size: usize,
    filled: usize,
) {
    let Some(Subscription { cupti, listener }) = SUBSCRIPTION.get() else {
        return;
    };
    let read = |bytes: &[u8]| {
        let bytes = &bytes[..filled.min(bytes.len())];
        listener.completed(cupti, &Buffer { cupti, bytes });
    };
    // SAFETY: CUPTI calls this when it is done with the memory.
    if !memory.is_null() && !unsafe { lent::take_back(memory, read) } {
        listener.got_foreign_buffer();
    }
}
