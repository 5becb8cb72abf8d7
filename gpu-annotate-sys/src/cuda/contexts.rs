//! Access to primary contexts that are not current on this thread.

use crate::Library;
use std::ffi::{c_int, c_uint, c_void};
use std::ptr::null_mut;

/// A `CUcontext`.
pub(super) type Context = *mut c_void;

pub(super) struct PrimaryContexts {
    device_count: unsafe extern "system" fn(*mut c_int) -> c_int,
    device: unsafe extern "system" fn(*mut c_int, c_int) -> c_int,
    state: unsafe extern "system" fn(c_int, *mut c_uint, *mut c_int) -> c_int,
    retain: unsafe extern "system" fn(*mut Context, c_int) -> c_int,
    release: unsafe extern "system" fn(c_int) -> c_int,
    set_current: unsafe extern "system" fn(Context) -> c_int,
}

impl PrimaryContexts {
    pub fn of(library: &Library) -> Option<Self> {
        // SAFETY: the fields' types are those of cuda.h.
        unsafe {
            Some(Self {
                device_count: library.function(c"cuDeviceGetCount")?,
                device: library.function(c"cuDeviceGet")?,
                state: library.function(c"cuDevicePrimaryCtxGetState")?,
                retain: library.function(c"cuDevicePrimaryCtxRetain")?,
                release: library.function(c"cuDevicePrimaryCtxRelease_v2")?,
                set_current: library.function(c"cuCtxSetCurrent")?,
            })
        }
    }

    /// Runs `visit` in each active primary context except `own`, which is current on this thread.
    pub fn visit_others(&self, own: Context, mut visit: impl FnMut()) {
        for device in self.active_devices() {
            self.enter(device, own, &mut visit);
        }
    }

    fn active_devices(&self) -> impl Iterator<Item = c_int> {
        let mut count = 0;
        // SAFETY: the pointer is valid.
        unsafe { (self.device_count)(&mut count) };
        (0..count).filter_map(|ordinal| {
            let (mut device, mut flags, mut active) = (0, 0, 0);
            // SAFETY: the pointers are valid, and neither call creates a context.
            let is_known = unsafe {
                (self.device)(&mut device, ordinal) == 0
                    && (self.state)(device, &mut flags, &mut active) == 0
            };
            (is_known && active != 0).then_some(device)
        })
    }

    /// Runs `visit` with the device's primary context current, unless that is `own`, the thread's
    /// own context.
    fn enter(&self, device: c_int, own: Context, visit: &mut impl FnMut()) {
        let mut context = null_mut();
        // SAFETY: the pointer is valid, the context is retained while it is current, and the thread
        // gets its own back.
        unsafe {
            if (self.retain)(&mut context, device) != 0 {
                return;
            }
            if context != own && (self.set_current)(context) == 0 {
                visit();
                (self.set_current)(own);
            }
            (self.release)(device);
        }
    }
}
