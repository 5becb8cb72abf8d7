//! Helpers that the scenarios share.

use std::ffi::{CStr, CString, c_void};
use std::pin::{Pin, pin};
use std::task::{Context, Poll, Waker};
use std::time::{Duration, Instant};

pub type BoxFut<'a, T = ()> = Pin<Box<dyn Future<Output = T> + Send + 'a>>;

pub fn argument(index: usize) -> String {
    std::env::args().nth(index + 1).unwrap_or_default()
}

pub fn number() -> u64 {
    argument(1).parse().unwrap()
}

pub fn sleep(ms: u64) {
    std::thread::sleep(Duration::from_millis(ms));
}

pub async fn nap(ms: u64) {
    let until = Instant::now() + Duration::from_millis(ms);
    while Instant::now() < until {
        yield_now().await;
    }
}

pub async fn yield_now() {
    let mut yielded = false;
    std::future::poll_fn(|_| {
        if std::mem::replace(&mut yielded, true) {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    })
    .await;
}

pub fn poll<F: Future + ?Sized>(future: Pin<&mut F>) -> Poll<F::Output> {
    future.poll(&mut Context::from_waker(Waker::noop()))
}

pub fn block_on<F: Future>(future: F) -> F::Output {
    let mut future = pin!(future);
    loop {
        match poll(future.as_mut()) {
            Poll::Ready(output) => return output,
            Poll::Pending => sleep(1),
        }
    }
}

pub fn on_thread<R: Send>(name: &str, work: impl FnOnce() -> R + Send) -> R {
    std::thread::scope(|scope| {
        std::thread::Builder::new()
            .name(name.into())
            .spawn_scoped(scope, work)
            .unwrap()
            .join()
            .unwrap()
    })
}

/// Unwinds without a message.
pub fn unwind() -> ! {
    std::panic::resume_unwind(Box::new(()))
}

pub fn print_peak_memory() {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    println!(
        "{}",
        status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:"))
            .unwrap()
            .trim()
            .trim_end_matches(" kB")
    );
}

pub fn load(path: &str) -> *mut c_void {
    // SAFETY: the tests name their own libraries.
    let library = unsafe { libc::dlopen(CString::new(path).unwrap().as_ptr(), libc::RTLD_NOW) };
    assert!(!library.is_null(), "cannot load {path}");
    library
}

/// # Safety
/// `F` is the function's type.
pub unsafe fn function<F>(library: *mut c_void, name: &CStr) -> Option<F> {
    // SAFETY: as the caller vouches.
    unsafe { std::mem::transmute_copy(&libc::dlsym(library, name.as_ptr())) }
}
