//! Runs the Rust examples of the README and of `docs/`.

macro_rules! pages {
    ($($name:ident $path:literal)*) => {$(
        #[doc = include_str!(concat!("../../", $path))]
        mod $name {}
    )*};
}

pages! {
    readme "README.md"
    annotations "docs/annotations.md"
    data "docs/data.md"
    device "docs/device.md"
    device_time "docs/device-time.md"
    getting_started "docs/getting-started.md"
    libraries "docs/libraries.md"
    recorder "docs/recorder.md"
    servers "docs/servers.md"
    summary "docs/summary.md"
    tracing_layer "docs/tracing.md"
}
