//! A plugin, with a copy of gpu-annotate of its own.

#[gpu_annotate::range("plugin", domain = "shared")]
#[unsafe(no_mangle)]
extern "C" fn plugin_work(round: u32) {
    gpu_annotate::mark!("round {round}");
}

/// For Python to call. It sleeps so long in each of two layers.
#[gpu_annotate::range("solve", domain = "rust", handle = call)]
#[unsafe(no_mangle)]
extern "C" fn plugin_solve(milliseconds: u32) {
    for layer in 0..2 {
        gpu_annotate::scope!("layer {layer}", domain = "rust", fields(tokens = 8));
        std::thread::sleep(std::time::Duration::from_millis(milliseconds.into()));
    }
    gpu_annotate::record!(call, status = 200);
}
