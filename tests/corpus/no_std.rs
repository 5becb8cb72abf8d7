//! Links only if the library brings neither `std` nor `alloc`.
#![no_std]

#[panic_handler]
fn panic(_: &core::panic::PanicInfo<'_>) -> ! { loop {} }

#[gpu_annotate::range("step {n}", fields(n))]
#[unsafe(no_mangle)]
extern "C" fn step(n: u32) {
    gpu_annotate::Event::new("plain").field("n", n).mark();
}
