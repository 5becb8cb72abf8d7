//! A solver that, like PETSc, registers its events at run time and reports them through begin and
//! end callbacks. A handler puts those events on the timeline with the plain API.
//!
//! ```sh
//! GPU_ANNOTATE=summary cargo run --release --example log_handler --features trace
//! ```

use gpu_annotate::{Color, Domain, Event, Name, VendorError};

/// The logging interface that the solver calls. It knows nothing of gpu-annotate.
trait LogHandler {
    fn register(&mut self, name: &str, runs_on_device: bool) -> usize;
    fn begin(&self, event: usize);
    fn end(&self, event: usize);
}

struct Timeline {
    domain: Domain,
    events: Vec<Event>,
}

impl LogHandler for Timeline {
    fn register(&mut self, name: &str, runs_on_device: bool) -> usize {
        let id = self.events.len();
        let event = Event::new(Name::register(name))
            .domain(&self.domain)
            .color(Color::palette(id));
        // Kernels run after their launch has returned; `sync` makes the range cover them.
        self.events
            .push(if runs_on_device { event.sync() } else { event });
        id
    }

    fn begin(&self, event: usize) {
        self.events[event].push();
    }

    fn end(&self, _: usize) {
        gpu_annotate::pop();
    }
}

/// Solves the one-dimensional Poisson equation by the conjugate gradient method.
struct Solver<H> {
    log: H,
    solve: usize,
    multiply: usize,
    dot: usize,
}

impl<H: LogHandler> Solver<H> {
    fn new(mut log: H) -> Self {
        Self {
            solve: log.register("KSPSolve", false),
            multiply: log.register("MatMult", true),
            dot: log.register("VecDot", true),
            log,
        }
    }

    fn logged<R>(&self, event: usize, work: impl FnOnce() -> R) -> R {
        self.log.begin(event);
        let result = work();
        self.log.end(event);
        result
    }

    fn multiply(&self, x: &[f64]) -> Vec<f64> {
        let at = |i: usize| x.get(i).copied().unwrap_or(0.0);
        self.logged(self.multiply, || {
            (0..x.len())
                .map(|i| 2.0 * x[i] - at(i.wrapping_sub(1)) - at(i + 1))
                .collect()
        })
    }

    fn dot(&self, a: &[f64], b: &[f64]) -> f64 {
        self.logged(self.dot, || a.iter().zip(b).map(|(a, b)| a * b).sum())
    }

    /// Returns the solution and the number of iterations that it took.
    fn solve(&self, right_side: &[f64]) -> (Vec<f64>, usize) {
        self.logged(self.solve, || {
            let mut x = vec![0.0; right_side.len()];
            let mut residual = right_side.to_vec();
            let mut direction = right_side.to_vec();
            let (mut norm, mut iterations) = (self.dot(&residual, &residual), 0);
            while norm > 1e-16 {
                let image = self.multiply(&direction);
                let step = norm / self.dot(&direction, &image);
                for i in 0..x.len() {
                    x[i] += step * direction[i];
                    residual[i] -= step * image[i];
                }
                let before = std::mem::replace(&mut norm, self.dot(&residual, &residual));
                for i in 0..x.len() {
                    direction[i] = residual[i] + norm / before * direction[i];
                }
                iterations += 1;
            }
            (x, iterations)
        })
    }
}

fn main() -> Result<(), VendorError> {
    let solver = Solver::new(Timeline {
        domain: Domain::create("solver"),
        events: Vec::new(),
    });
    let load = vec![1.0; 399];

    // The first solve warms the caches, and stays off the timeline.
    gpu_annotate::pause()?;
    solver.solve(&load);
    gpu_annotate::resume()?;

    let (x, iterations) = solver.solve(&load);
    println!("{iterations} iterations; the middle is at {:.1}", x[199]);
    Ok(())
}
