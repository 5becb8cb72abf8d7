//! Links only if the library brings neither `std` nor `alloc`.
#![no_std]

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! { loop {} }

#[gpu_annotate::range("step {n}", fields(n))]
#[unsafe(no_mangle)]
extern "C" fn step(n: u32) {
    gpu_annotate::Event::new("plain").field("n", n).mark();
}

/// The features of back ends link `alloc`, even where `off-in-release` leaves it unused.
#[cfg(allocator)]
mod allocator {
    struct Empty;

    unsafe impl core::alloc::GlobalAlloc for Empty {
        unsafe fn alloc(&self, _: core::alloc::Layout) -> *mut u8 { core::ptr::null_mut() }
        unsafe fn dealloc(&self, _: *mut u8, _: core::alloc::Layout) {}
    }

    #[global_allocator]
    static EMPTY: Empty = Empty;
}
