//! Steps that simulate the program's own use of CUDA or HIP.

use gpu_annotate::Device;
use gpu_annotate::memory::Tracked;
use std::ffi::{CStr, CString, c_void};
use std::sync::Mutex;

static LOADED: Mutex<Vec<usize>> = Mutex::new(Vec::new());

pub fn step(name: &str, argument: &str) {
    let loaded = LOADED.lock().unwrap().clone();
    let call = |name| call(*loaded.last().unwrap(), name, 0, 0);
    match name {
        "load" => load(argument),
        "start-device" => {
            for library in &loaded {
                self::call(*library, c"stand_in_start", 0, 0);
            }
        }
        "capture-on" | "end-capture" => {
            let stream = argument.parse().unwrap_or(0);
            for library in &loaded {
                self::call(*library, c"stand_in_capture", stream, 0);
            }
        }
        "init-cuda" => println!("cuInit {}", call(c"cuInit")),
        "retains" => println!("retains {}", call(c"stand_in_retains")),
        "hip-error" => println!("hip error {}", call(c"hipGetLastError")),
        "track" => drop(Tracked::new(
            argument,
            Device::Cuda(1),
            allocate(&loaded),
            64,
        )),
        "track-part" => drop(Tracked::new(
            argument,
            Device::Cuda(1),
            allocate(&loaded) + 8,
            8,
        )),
        "track-host" => drop(Tracked::new(argument, Device::Host, argument.as_ptr(), 1)),
        "loaded" => {
            let maps = std::fs::read_to_string("/proc/self/maps").unwrap();
            println!("loaded {}", maps.contains(argument));
        }
        other => panic!("no step {other}"),
    }
}

fn load(path: &str) {
    let c_path = CString::new(path).unwrap();
    // SAFETY: the tests name their own libraries.
    let library = unsafe { libc::dlopen(c_path.as_ptr(), libc::RTLD_NOW | libc::RTLD_GLOBAL) };
    assert!(!library.is_null(), "cannot load {path}");
    LOADED.lock().unwrap().push(library as usize);
}

fn allocate(loaded: &[usize]) -> usize {
    let mut address = 0;
    call(loaded[0], c"cuMemAlloc_v2", &raw mut address as usize, 64);
    address
}

fn call(library: usize, name: &CStr, first: usize, second: usize) -> i32 {
    type Function = extern "C" fn(usize, usize) -> i32;
    // SAFETY: these functions take two words or fewer, and C ignores further ones.
    let function = unsafe {
        let address = libc::dlsym(library as *mut c_void, name.as_ptr());
        std::mem::transmute::<*mut c_void, Option<Function>>(address)
    };
    function.unwrap()(first, second)
}
