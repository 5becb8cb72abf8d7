//! The CUDA programs that `tools/gpu-check` runs, chosen by the first argument. They need only the
//! driver, and print what they found as `key=number`.

mod cuda;
#[path = "../kernels/library.rs"]
mod library;
mod memory;
mod selection;
mod waits;

fn main() {
    let mut arguments = std::env::args().skip(1);
    match arguments.next().unwrap_or_default().as_str() {
        "timed" => waits::timed(arguments.next().unwrap().parse().unwrap()),
        "graph" => waits::graph(),
        "ranges" => selection::ranges(),
        "pauses" => selection::pauses(),
        "allocations" => memory::allocations(),
        "leak" => memory::leak(),
        "overrun" => memory::overrun(),
        other => panic!("no scenario {other:?}"),
    }
}

/// Runs `work` on a new thread, which has no CUDA context.
fn on_another_thread<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    std::thread::scope(|scope| scope.spawn(work).join().unwrap())
}
