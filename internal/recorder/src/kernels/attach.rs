//! Finds CUPTI and subscribes to it. Each error message gives the cause and its fix.

use super::messages::error_name;
use gpu_annotate_sys::cupti::{self, Cupti, InstalledDriver, Listener, Subscription, abi};
use gpu_annotate_sys::{Failure, Library};

const LIBRARY_SETTING: &str = "GPU_ANNOTATE_CUPTI_LIB";

/// The variables by which NVIDIA's tools announce themselves. Those tools subscribe when CUDA
/// starts, which may be after us, and would then be refused.
const PROFILERS: [(&str, &str); 3] = [
    ("NV_NSIGHT_INJECTION_PORT_BASE", "Nsight Compute"),
    ("NV_SANITIZER_INJECTION_PORT_BASE", "compute-sanitizer"),
    ("CUDA_INJECTION64_PATH", "a profiler"),
];

const NO_DRIVER: &str = "no CUDA driver was found; install NVIDIA's, or give the container a GPU";
const UNSUPPORTED: &str = "the CUPTI that was found does not support this GPU; install one that \
                           does (release 13 needs Turing or newer)";

/// Subscribes `L` to the first copy of CUPTI that supports the GPU.
pub fn subscribe<L: Listener>(records_memory: bool) -> Result<&'static Subscription, String> {
    for (variable, profiler) in PROFILERS {
        if std::env::var_os(variable).is_some_and(|value| !value.is_empty()) {
            return Err(format!(
                "{profiler} has launched the program ({variable} is set), and CUPTI is left to it; \
                 run without it, or drop `kernels` from GPU_ANNOTATE"
            ));
        }
    }
    let driver = InstalledDriver::load();
    let (driver, mut unsupported) = (driver.as_ref(), None);
    for library in libraries(driver)? {
        let cupti = Cupti::of(&library).map_err(|function| {
            format!(
                "the library that was found lacks {}; set {LIBRARY_SETTING} to CUPTI 11.8 or newer",
                function.to_string_lossy()
            )
        })?;
        match Subscription::start::<L>(cupti, records_memory) {
            Err(failure) if is_for_other_gpus(&failure) => unsupported = Some(UNSUPPORTED.into()),
            started => return started.map_err(|failure| explain(failure, &cupti, driver)),
        }
    }
    Err(unsupported.unwrap_or_else(|| none_found(driver)))
}

fn libraries(
    driver: Option<&InstalledDriver>,
) -> Result<Box<dyn Iterator<Item = Library>>, String> {
    let Some(path) = std::env::var_os(LIBRARY_SETTING).filter(|path| !path.is_empty()) else {
        return Ok(Box::new(cupti::candidates(driver)));
    };
    let library = Library::load(&path)
        .map_err(|error| format!("{error}; set {LIBRARY_SETTING} to CUPTI's library"))?;
    Ok(Box::new(std::iter::once(library)))
}

fn is_for_other_gpus(failure: &Failure) -> bool {
    failure.call == "cuptiSubscribe" && failure.code == abi::UNKNOWN_DEVICE
}

fn none_found(driver: Option<&InstalledDriver>) -> String {
    let fix = format!("set {LIBRARY_SETTING} to its library, or CUDA_HOME to a toolkit");
    match driver {
        Some(driver) => format!("no CUPTI was found for {}; {fix}", title(driver)),
        None => format!("no CUPTI was found ({fix}), and {NO_DRIVER}"),
    }
}

fn explain(failure: Failure, cupti: &Cupti, driver: Option<&InstalledDriver>) -> String {
    if failure.code == abi::OTHER_SUBSCRIBER {
        return "CUPTI has another subscriber, such as PyTorch's profiler or cuda-gdb; \
                run without it, or drop `kernels` from GPU_ANNOTATE"
            .into();
    }
    let Some(driver) = driver else {
        return NO_DRIVER.into();
    };
    if driver.is_shutting_down() {
        return "the CUDA driver is shutting down; annotate before the first launch".into();
    }
    format!(
        "{} gave {}; check that nvidia-smi lists a GPU, and that CUPTI is no newer than {}",
        failure.call,
        error_name(cupti, failure.code),
        title(driver)
    )
}

fn title(driver: &InstalledDriver) -> String {
    match driver.release() {
        Some((major, minor)) => format!("the driver's CUDA {major}.{minor}"),
        None => "the driver's CUDA".into(),
    }
}
