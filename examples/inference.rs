//! A small network on the CPU, with data on the timeline: fields, counters, streams, named
//! allocations, a watched lock, and `tracing` spans.
//!
//! ```sh
//! GPU_ANNOTATE=trace,summary cargo run --release --example inference --features trace
//! ```

use gpu_annotate::memory::{self, Element, Tensor};
use gpu_annotate::resource::SyncObject;
use gpu_annotate::{Device, Event, Stream, counter, range};
use std::sync::Mutex;
use tracing_subscriber::prelude::*;

const WIDTH: usize = 256;
const LAYERS: usize = 4;

struct Model {
    layers: Vec<Vec<f32>>,
}

/// Returns deterministic pseudo-random numbers between -1 and 1.
fn noise(seed: usize, count: usize) -> Vec<f32> {
    (0..count)
        .map(|i| ((seed * count + i) as f32 * 0.618).sin())
        .collect()
}

#[range(domain = "model")]
impl Model {
    #[range(fields(layers = LAYERS, dtype = "f32"))]
    fn load() -> Result<Self, memory::Error> {
        let layers: Vec<_> = (0..LAYERS)
            .map(|layer| noise(layer, WIDTH * WIDTH))
            .collect();
        for (layer, weights) in layers.iter().enumerate() {
            let shape = Tensor::new(Element::F32, &[WIDTH, WIDTH]);
            memory::track_tensor(
                format_args!("weights {layer}"),
                Device::Host,
                weights.as_ptr(),
                shape,
            )?;
        }
        Ok(Self { layers })
    }

    #[range(fields(batch = input.len() / WIDTH))]
    fn forward(&self, input: &[f32]) -> Vec<f32> {
        self.layers
            .iter()
            .enumerate()
            .fold(input.to_vec(), |x, (index, weights)| {
                Self::dense(index, weights, &x)
            })
    }

    #[range("layer {index}", fields(shape = ?[input.len() / WIDTH, WIDTH], activation = "tanh"))]
    fn dense(index: usize, weights: &[f32], input: &[f32]) -> Vec<f32> {
        let neuron = |row: &[f32], x: &[f32]| {
            (row.iter().zip(x).map(|(w, x)| w * x).sum::<f32>() / 16.0).tanh()
        };
        input
            .chunks(WIDTH)
            .flat_map(|x| weights.chunks(WIDTH).map(move |row| neuron(row, x)))
            .collect()
    }
}

struct Queue {
    requests: Mutex<Vec<usize>>,
    watched: SyncObject,
}

impl Queue {
    fn next(&self) -> Option<usize> {
        let attempt = self.watched.acquire();
        let mut requests = self.requests.lock().expect("no worker panics");
        let _held = attempt.success();
        let request = requests.pop();
        counter!("queue depth", requests.len(), unit = "requests");
        request
    }
}

#[tracing::instrument(skip(model))]
fn serve(model: &Model, request: usize) -> Result<usize, memory::Error> {
    let batch = 4 << (request % 3);
    let (input, name) = (noise(request, batch * WIDTH), format!("input {request}"));
    memory::track_tensor(
        &name,
        Device::Host,
        input.as_ptr(),
        Tensor::new(Element::F32, &[WIDTH]).batch(batch),
    )?;
    let output = model.forward(&input);
    memory::release(&name);

    let class = (0..WIDTH)
        .max_by(|a, b| output[*a].total_cmp(&output[*b]))
        .unwrap_or_default();
    tracing::info!(class, "classified request {request}");
    Ok(class)
}

/// Serves requests until the queue is empty, and returns each request with its class.
fn work(worker: usize, model: &Model, queue: &Queue) -> Result<Vec<(usize, usize)>, memory::Error> {
    // With a GPU this would be the handle of a real stream.
    let stream = Stream::cuda(0x1000 * (worker + 1)).named(format_args!("compute {worker}"));
    let served = stream.in_scope(|| {
        std::iter::from_fn(|| queue.next())
            .map(|request| Ok((request, serve(model, request)?)))
            .collect()
    });
    stream.destroy();
    served
}

fn main() -> Result<(), memory::Error> {
    tracing_subscriber::registry()
        .with(gpu_annotate::Layer::new().domain("server"))
        .init();
    let model = &Model::load()?;
    let queue = &Queue {
        requests: Mutex::new((0..8).rev().collect()),
        watched: SyncObject::new(&Event::new("request queue")),
    };

    let [first, second] = std::thread::scope(|threads| {
        let workers = [0, 1].map(|worker| threads.spawn(move || work(worker, model, queue)));
        workers.map(|worker| worker.join().expect("no worker panics"))
    });
    let mut classes = [first?, second?].concat();
    classes.sort_unstable();
    classes
        .iter()
        .for_each(|(request, class)| println!("request {request}: class {class}"));
    // The weights are never released, and the summary says so.
    Ok(())
}
