//! A plugin, with a copy of gpu-annotate of its own.

#[gpu_annotate::range("plugin", domain = "shared")]
#[unsafe(no_mangle)]
extern "C" fn plugin_work(round: u32) {
    gpu_annotate::mark!("round {round}");
}
