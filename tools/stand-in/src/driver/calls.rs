//! Announces the simulated driver's calls to CUPTI, as the logs of real runs show them.

use super::queries::CONTEXT;
use crate::cupti::callbacks::{ApiCall, DRIVER, RUNTIME};
use crate::cupti::lookups::register_name;
use crate::text::intern;
use std::cell::Cell;
use std::ffi::CStr;
use std::sync::atomic::{AtomicU32, Ordering::SeqCst};

/// The domain, callback id and name of each simulated function that is announced.
const FUNCTIONS: [(u32, u32, &str); 12] = [
    (DRIVER, 17, "cuCtxSynchronize"),
    (DRIVER, 124, "cuStreamCreate"),
    (DRIVER, 126, "cuStreamSynchronize"),
    (DRIVER, 216, "cuMemsetD8Async"),
    (DRIVER, 277, "cuMemcpyHtoDAsync_v2"),
    (DRIVER, 307, "cuLaunchKernel"),
    (DRIVER, 319, "cuMemcpyPeerAsync"),
    (DRIVER, 497, "cuStreamEndCapture"),
    (DRIVER, 514, "cuGraphLaunch"),
    (DRIVER, 539, "cuStreamBeginCapture_v2"),
    (DRIVER, 643, "cuGraphInstantiateWithFlags"),
    (RUNTIME, 211, "cudaLaunchKernel"),
];

/// Registers the names when the library is loaded, since a client looks them up before `cuInit`.
#[used]
#[unsafe(link_section = ".init_array")]
static REGISTER_NAMES: extern "C" fn() = {
    extern "C" fn register() {
        for (domain, id, name) in FUNCTIONS {
            register_name(domain, id, name);
        }
    }
    register
};

thread_local! {
    /// The correlation id of the runtime call in progress, which its driver call shares, or 0.
    static RUNTIME_CORRELATION: Cell<u32> = const { Cell::new(0) };
}

/// Runs `body`, which gets the correlation id, between the entry and the exit of the function `name`.
pub fn announced(
    name: &str,
    symbol: Option<&'static CStr>,
    arguments: &[u64],
    body: impl FnOnce(u32) -> i32,
) -> i32 {
    static LAST_CORRELATION: AtomicU32 = AtomicU32::new(0);
    let &(domain, id, _) = FUNCTIONS.iter().find(|known| known.2 == name).unwrap();
    let outer = RUNTIME_CORRELATION.get();
    let correlation = match outer {
        0 => LAST_CORRELATION.fetch_add(1, SeqCst) + 1,
        shared => shared,
    };
    let mut call = ApiCall {
        domain,
        id,
        name: intern(name),
        symbol,
        context: CONTEXT,
        correlation,
        parameters: Default::default(),
    };
    call.parameters[..arguments.len()].copy_from_slice(arguments);

    let correlation_data = call.enter();
    if domain == RUNTIME {
        RUNTIME_CORRELATION.set(correlation);
    }
    let result = body(correlation);
    RUNTIME_CORRELATION.set(outer);
    call.exit(result, correlation_data);
    result
}
