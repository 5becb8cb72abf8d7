//! Programs that go wrong on the GPU.

use crate::cuda::{Gpu, Kernel, Stream};
use gpu_annotate::scope;
use std::time::Duration;

const MS: u64 = 1_000_000;

fn finish_some_work(stream: &Stream) {
    scope!("finished");
    (0..10).for_each(|_| stream.launch(Kernel::Mlp, MS));
    stream.wait();
}

/// The last kernel writes to an illegal address.
pub fn fault(gpu: &Gpu) {
    let stream = gpu.stream();
    finish_some_work(&stream);
    scope!("last");
    stream.launch(Kernel::Store, 8);
    assert_ne!(stream.try_wait(), 0);
}

/// The process is killed while it waits for a long kernel.
pub fn hang(gpu: &Gpu) {
    let stream = gpu.stream();
    finish_some_work(&stream);
    std::thread::spawn(|| {
        std::thread::sleep(Duration::from_secs(2));
        // SAFETY: the call takes a plain number.
        unsafe { libc::raise(libc::SIGKILL) };
    });
    scope!("last");
    stream.launch(Kernel::Attention, 3000 * MS);
    stream.wait();
}

/// In each of five steps, the driver refuses a launch with too many threads.
pub fn refused(gpu: &Gpu) {
    let stream = gpu.stream();
    for _ in 0..5 {
        scope!("step");
        stream.launch(Kernel::Mlp, MS);
        assert_ne!(stream.try_launch(Kernel::Mlp, [1, 1], 5000, 0), 0);
        stream.wait();
    }
}
