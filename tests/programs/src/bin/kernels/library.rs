//! Calls into NVIDIA's libraries, which are loaded at run time so that building needs no toolkit.

use std::ffi::{CStr, c_void};
use std::sync::LazyLock;

/// Any of CUDA's handles, a device address, or a loaded library.
pub type Handle = usize;

pub static DRIVER: LazyLock<Handle> = LazyLock::new(|| open(c"libcuda.so.1"));

pub fn open(file: &CStr) -> Handle {
    // SAFETY: these are NVIDIA's libraries, or a stand-in.
    let library = unsafe { libc::dlopen(file.as_ptr(), libc::RTLD_NOW) };
    assert!(!library.is_null(), "cannot load {file:?}");
    library as Handle
}

/// Looks up a function, whose name ends with a NUL.
pub fn address(library: Handle, name: &str) -> *mut c_void {
    // SAFETY: the library is open, and `attempt!` ends the name with a NUL.
    let address = unsafe { libc::dlsym(library as *mut c_void, name.as_ptr().cast()) };
    assert!(!address.is_null(), "no {name}");
    address
}

/// Calls a library's function whose parameters have the given types, and returns its result code.
macro_rules! attempt {
    ($library:ident.$name:ident($($argument:expr => $type:ty),*)) => {{
        type Function = extern "C" fn($($type),*) -> i32;
        static FUNCTION: std::sync::LazyLock<Function> = std::sync::LazyLock::new(|| {
            let address = $crate::library::address(*$library, concat!(stringify!($name), "\0"));
            // SAFETY: each use gives the types of the header, and pointers that outlive the call.
            unsafe { std::mem::transmute::<*mut std::ffi::c_void, Function>(address) }
        });
        FUNCTION($($argument),*)
    }};
}

/// Calls a function as `attempt!` does, and panics if it fails.
macro_rules! call {
    ($library:ident.$name:ident $arguments:tt) => {
        assert_eq!($crate::library::attempt!($library.$name $arguments), 0, stringify!($name))
    };
}
pub(crate) use {attempt, call};
