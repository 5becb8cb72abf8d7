//! Calls that block behind the GPU's work, and calls that only look as if they might.

use crate::cuda::{Gpu, Kernel};
use gpu_annotate::{Event, scope};
use std::time::{Duration, Instant};

const MS: u64 = 1_000_000;

/// Keeps the processor busy, which is more punctual than sleeping.
fn compute(microseconds: u64) {
    let began = Instant::now();
    while began.elapsed() < Duration::from_micros(microseconds) {
        std::hint::spin_loop();
    }
}

/// An "async" copy to pageable memory drains the GPU in each step, so the host's work starves it.
pub fn starve(gpu: &Gpu) {
    let (stream, logits, mut token) = (gpu.stream(), gpu.allocate(8), [0; 8]);
    for _ in 0..20 {
        scope!("step");
        {
            scope!("tokenize");
            compute(2000);
        }
        {
            scope!("forward");
            (0..5).for_each(|_| stream.launch(Kernel::Attention, MS));
        }
        {
            scope!("sample");
            stream.download(token.as_mut_ptr(), logits, token.len());
        }
        scope!("log");
        compute(500);
    }
}

/// Makes each kind of call three times, each time behind a kernel of 10 ms.
pub fn waits(gpu: &Gpu) {
    const BYTES: usize = 64 << 20;
    let (stream, memory) = (gpu.stream(), gpu.allocate(BYTES));
    let (pinned, pageable) = (
        gpu.allocate_pinned(BYTES),
        vec![1; BYTES].leak().as_mut_ptr(),
    );
    let calls: [(&str, &dyn Fn()); 10] = [
        ("stream sync", &|| stream.wait()),
        ("context sync", &|| gpu.wait()),
        ("event sync", &|| stream.record_event().wait()),
        ("pageable download", &|| {
            stream.download(pageable, memory, 8)
        }),
        ("pinned download", &|| stream.download(pinned, memory, 8)),
        ("pageable upload", &|| {
            stream.upload(memory, pageable, BYTES)
        }),
        ("pinned upload", &|| stream.upload(memory, pinned, BYTES)),
        ("free", &|| gpu.free(gpu.allocate(16 << 20))),
        ("full queue", &|| {
            (0..1500).for_each(|_| stream.launch(Kernel::Empty, 0));
        }),
        ("polling", &|| {
            while !stream.is_idle() {
                compute(100);
            }
        }),
    ];
    for (name, call) in calls {
        for _ in 0..3 {
            {
                scope!("launch");
                stream.launch(Kernel::Attention, 10 * MS);
            }
            {
                let _range = Event::new(name).scope();
                call();
            }
            scope!("drain");
            stream.wait();
        }
    }
}
