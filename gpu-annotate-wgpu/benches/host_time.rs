//! The host's time for each pass, beside plain wgpu and wgpu-profiler.
//!
//! It is the processor time of the thread that encodes, submits and polls, in the median of many
//! frames. The three take turns, so that a busy machine slows them alike.
//!
//! ```sh
//! GPU_ANNOTATE=trace cargo bench --manifest-path gpu-annotate-wgpu/Cargo.toml
//! ```

#[path = "../examples/train/gpu.rs"]
mod gpu;

use gpu::{Gpu, labelled};
use gpu_annotate_wgpu::Timer;
use wgpu_profiler::{GpuProfiler, GpuProfilerQuery};

const FRAMES: usize = 301;

fn thread_time_ns() -> i64 {
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: the pointer is valid.
    unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

/// A workload of minimal compute or render passes.
struct Passes<'a> {
    gpu: &'a Gpu,
    /// The render target, or `None` for compute passes.
    target: Option<wgpu::TextureView>,
    encoders: usize,
    /// The number of passes in each encoder.
    count: usize,
}

/// Encodes one pass with either kind of encoder, and with wgpu-profiler's query if there is one.
macro_rules! encode {
    ($passes:expr, $encoder:expr, $query:expr) => {{
        let query: Option<&GpuProfilerQuery> = $query;
        match &$passes.target {
            None => {
                let descriptor = wgpu::ComputePassDescriptor {
                    timestamp_writes: query.and_then(|it| it.compute_pass_timestamp_writes()),
                    ..labelled("pass")
                };
                let mut pass = $encoder.begin_compute_pass(&descriptor);
                $passes.gpu.dispatch(&mut pass, 0);
            }
            Some(view) => drop($encoder.begin_render_pass(&wgpu::RenderPassDescriptor {
                label: Some("pass"),
                color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                    view,
                    depth_slice: None,
                    resolve_target: None,
                    ops: Default::default(),
                })],
                timestamp_writes: query.and_then(|it| it.render_pass_timestamp_writes()),
                ..Default::default()
            })),
        }
    }};
}

impl Passes<'_> {
    fn plain_frame(&self) {
        let buffers = (0..self.encoders).map(|_| {
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            for _ in 0..self.count {
                encode!(self, encoder, None);
            }
            encoder.finish()
        });
        self.gpu.queue.submit(Vec::from_iter(buffers));
        self.gpu.wait();
    }

    fn our_frame(&self, timer: &Timer) {
        let buffers = (0..self.encoders).map(|_| {
            let mut encoder = timer.create_command_encoder(&Default::default());
            for _ in 0..self.count {
                encode!(self, encoder, None);
            }
            encoder.finish()
        });
        timer.submit(Vec::from_iter(buffers));
        self.gpu.wait();
    }

    fn their_frame(&self, profiler: &mut GpuProfiler) {
        let buffers = (1..=self.encoders).map(|number| {
            let mut encoder = self.gpu.device.create_command_encoder(&Default::default());
            for _ in 0..self.count {
                let query = profiler.begin_pass_query("pass", &mut encoder);
                encode!(self, encoder, Some(&query));
                profiler.end_query(&mut encoder, query);
            }
            if number == self.encoders {
                profiler.resolve_queries(&mut encoder);
            }
            encoder.finish()
        });
        self.gpu.queue.submit(Vec::from_iter(buffers));
        profiler.end_frame().unwrap();
        self.gpu.wait();
        let times = profiler.process_finished_frame(self.gpu.queue.get_timestamp_period());
        assert_eq!(times.unwrap().len(), self.encoders * self.count);
    }

    /// Returns the microseconds for each pass: with plain wgpu, with wgpu-profiler, and with this
    /// crate.
    fn measure(&self) -> [f64; 3] {
        let timer = Timer::new(&self.gpu.device, &self.gpu.queue);
        let mut profiler = GpuProfiler::new(&self.gpu.device, Default::default()).unwrap();
        let mut times = [const { Vec::new() }; 3];
        for turn in 0..3 * FRAMES {
            // Each round starts with a different variant, since a frame pays for part of the one
            // before it.
            let index = (turn + turn / 3) % 3;
            let began = thread_time_ns();
            match index {
                0 => self.plain_frame(),
                1 => self.their_frame(&mut profiler),
                _ => self.our_frame(&timer),
            }
            times[index].push(thread_time_ns() - began);
        }
        times.map(|mut times| {
            times.sort_unstable();
            times[FRAMES / 2] as f64 / 1000.0 / (self.encoders * self.count) as f64
        })
    }
}

fn one_pixel(device: &wgpu::Device) -> wgpu::TextureView {
    let texture = device.create_texture(&wgpu::TextureDescriptor {
        label: None,
        size: Default::default(),
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT,
        view_formats: &[],
        texture_binding_view_dimension: None,
    });
    texture.create_view(&Default::default())
}

fn main() {
    assert!(gpu_annotate::is_active(), "set GPU_ANNOTATE=trace");
    println!("| Encoders × passes | Plain wgpu, µs | wgpu-profiler | Ours | Ratio |");
    for kind in ["compute", "render"] {
        for (encoders, count) in [
            (1, 1),
            (1, 10),
            (1, 100),
            (1, 1000),
            (10, 10),
            (10, 1),
            (100, 1),
        ] {
            // A device's encoders stay as slow to reset as its largest frame has made them.
            let gpu = &Gpu::open(gpu_annotate_wgpu::features).unwrap();
            let target = (kind == "render").then(|| one_pixel(&gpu.device));
            let passes = Passes {
                gpu,
                target,
                encoders,
                count,
            };
            let [plain, theirs, ours] = passes.measure();
            let ratio = ours / theirs;
            println!(
                "| {encoders} × {count} {kind} | {plain:.1} | {theirs:.1} | {ours:.1} | {ratio:.2} |"
            );
        }
    }
}
