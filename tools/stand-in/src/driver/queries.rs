//! The driver's functions that start it or answer a question.

use crate::cupti::process::start_driver;
use crate::handles::{self, Handle, Object};
use crate::settings::{self, RELEASE};
use std::cell::Cell;
use std::ffi::c_char;

const NO_SUCH_VALUE: i32 = 1;
const SHUTTING_DOWN: i32 = 4;

/// The id of the simulated GPU's only context.
pub const CONTEXT: u32 = 1;

thread_local! {
    static CURRENT_CONTEXT: Cell<Handle> = const { Cell::new(0) };
}

fn answer<T>(output: &mut T, value: T) -> i32 {
    *output = value;
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(_flags: u32) -> i32 {
    start_driver();
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: &mut u32) -> i32 {
    answer(version, [11_080, 12_090, 13_000][*RELEASE as usize - 11])
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(context: &mut Handle, _device: u32) -> i32 {
    answer(context, Object::Context.handle(CONTEXT))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCurrent(context: Handle) -> i32 {
    CURRENT_CONTEXT.set(context);
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxGetCurrent(context: &mut Handle) -> i32 {
    if settings::is_shutting_down() {
        return SHUTTING_DOWN;
    }
    answer(context, CURRENT_CONTEXT.get())
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: &mut u32) -> i32 {
    answer(count, handles::device_count())
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(device: &mut u32, ordinal: u32) -> i32 {
    answer(device, ordinal)
}

/// # Safety
/// `name` has room for `size` bytes.
#[unsafe(no_mangle)]
unsafe extern "C" fn cuDeviceGetName(name: *mut c_char, size: i32, _device: u32) -> i32 {
    // SAFETY: the caller vouches for the size, and the format has no arguments.
    unsafe { libc::snprintf(name, size as usize, c"Stand-in GPU".as_ptr()) };
    0
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetUuid(uuid: &mut [u8; 16], device: u32) -> i32 {
    answer(uuid, [device as u8 + 1; 16])
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetUuid_v2(uuid: &mut [u8; 16], device: u32) -> i32 {
    cuDeviceGetUuid(uuid, device)
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(code: i32, name: &mut *const c_char) -> i32 {
    let known = match code {
        1 => c"CUDA_ERROR_INVALID_VALUE",
        2 => c"CUDA_ERROR_OUT_OF_MEMORY",
        600 => c"CUDA_ERROR_NOT_READY",
        700 => c"CUDA_ERROR_ILLEGAL_ADDRESS",
        _ => return NO_SUCH_VALUE,
    };
    answer(name, known.as_ptr())
}
