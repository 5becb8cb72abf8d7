//! The program behind `tools/replay`. It links the real library, and the stand-in drives it from a log.

mod clocks;
#[allow(dead_code, reason = "only the stand-in makes an `Annotation`")]
#[path = "../../../../../tools/stand-in/src/replay/host.rs"]
mod host;

use gpu_annotate::capture::{self, Capture, CaptureError};
use gpu_annotate::{Event, Range, Stream};
use host::{Annotation, Host};
use std::collections::BTreeMap;
use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;
use std::sync::Mutex;

/// # Safety
/// `name` is a C string.
unsafe extern "C" fn annotate(annotation: Annotation, name: *const c_char, id: u64) {
    static STARTED: Mutex<BTreeMap<u64, Range>> = Mutex::new(BTreeMap::new());
    static CAPTURE: Mutex<Option<Capture>> = Mutex::new(None);
    // SAFETY: the caller vouches for it.
    let name = &*unsafe { CStr::from_ptr(name) }.to_string_lossy();
    match annotation {
        Annotation::Push => Event::new(name).push(),
        Annotation::Pop => gpu_annotate::pop(),
        Annotation::Start => drop(STARTED.lock().unwrap().insert(id, Event::new(name).start())),
        Annotation::End => drop(STARTED.lock().unwrap().remove(&id)),
        Annotation::NameStream => _ = Stream::cuda(id as usize).named(name),
        Annotation::StartCapture => *CAPTURE.lock().unwrap() = Some(or_exit(Capture::start(name))),
        Annotation::FinishCapture => {
            let capture = CAPTURE.lock().unwrap().take().unwrap();
            println!("{}", or_exit(capture.finish()));
        }
        Annotation::Snapshot => or_exit(capture::snapshot(name)),
    }
}

fn or_exit<T>(result: Result<T, CaptureError>) -> T {
    result.unwrap_or_else(|error| {
        eprintln!("replay: {error}");
        std::process::exit(2)
    })
}

/// Loads the stand-in that lies beside this program, as both the CUDA driver and CUPTI.
fn load_stand_in() -> std::io::Result<*mut c_void> {
    // The library recognises a loaded driver by its file name, so the stand-in is loaded by a link.
    let folder = tempfile::tempdir()?;
    let link = folder.path().join("libcuda.so.1");
    let stand_in = std::env::current_exe()?.with_file_name("libstand_in.so");
    std::os::unix::fs::symlink(stand_in, &link)?;
    let path = CString::new(link.as_os_str().as_bytes())?;
    // SAFETY: the process has one thread so far, the library is ours, and an error is a C string.
    unsafe {
        std::env::set_var("GPU_ANNOTATE_CUPTI_LIB", &link);
        let library = libc::dlopen(path.as_ptr(), libc::RTLD_NOW);
        if library.is_null() {
            let cause = CStr::from_ptr(libc::dlerror()).to_string_lossy();
            return Err(std::io::Error::other(cause));
        }
        Ok(library)
    }
}

fn main() -> ExitCode {
    let stand_in = load_stand_in().expect("cannot load the stand-in; run tools/replay");
    // SAFETY: the stand-in exports this function with this type.
    let replay: extern "C" fn(&Host) -> u8 =
        unsafe { std::mem::transmute(libc::dlsym(stand_in, c"stand_in_replay".as_ptr())) };
    let host = Host {
        annotate,
        now: clocks::now,
        limit_clocks: clocks::limit,
        release_clocks: clocks::release,
    };
    replay(&host).into()
}
