//! Functions that name CUDA and HIP objects in a profiler.

use crate::engine::{self, if_active};
use gpu_annotate_types::argument::{Address, Text};
use gpu_annotate_types::device::{Device, VendorObject};

/// Names a GPU in its vendor's profiler.
///
/// ```
/// gpu_annotate::name_device(gpu_annotate::Device::Cuda(0), "prefill");
/// ```
#[inline]
pub fn name_device<K>(device: Device, name: impl Text<K>) {
    if_active(name, |name| {
        engine::name_object(VendorObject::Device(device), name)
    });
}

/// Names a live `CUcontext` in NVIDIA's profilers. ROCTX has no equivalent.
///
/// ```
/// # let context = std::ptr::null_mut::<std::ffi::c_void>();
/// gpu_annotate::name_context(context, "inference");
/// ```
#[inline]
pub fn name_context<K>(context: impl Address, name: impl Text<K>) {
    if_active(name, |name| {
        engine::name_object(VendorObject::Context(context.address()), name)
    });
}

/// Names a live `CUevent` or `cudaEvent_t` in NVIDIA's profilers. ROCTX has no equivalent.
///
/// ```
/// # let event = std::ptr::null_mut::<std::ffi::c_void>();
/// gpu_annotate::name_event(event, "weights ready");
/// ```
#[inline]
pub fn name_event<K>(event: impl Address, name: impl Text<K>) {
    if_active(name, |name| {
        engine::name_object(VendorObject::Event(event.address()), name)
    });
}
