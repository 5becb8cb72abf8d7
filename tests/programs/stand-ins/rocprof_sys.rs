//! Preloaded, this leaves the one sign that rocprof-sys does.

#[unsafe(no_mangle)]
extern "C" fn rocprofiler_configure() -> usize {
    0
}
