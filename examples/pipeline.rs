//! The phases of a typical GPU program, with the CPU as the device: heat spreads through a plate.
//!
//! ```sh
//! GPU_ANNOTATE=trace,summary cargo run --release --example pipeline --features trace
//! ```

use gpu_annotate::{Color, counter, mark, range, scope};

const SIDE: usize = 768;
const SWEEPS: usize = 8;

struct Plate {
    now: Vec<f32>,
    next: Vec<f32>,
}

#[range(domain = "plate")]
impl Plate {
    #[range("upload", color = "orange", category = "copy", payload = size_of_val(host))]
    fn upload(host: &[f32]) -> Self {
        Self {
            now: host.to_vec(),
            next: host.to_vec(),
        }
    }

    /// Runs one Jacobi sweep, which sets each inner cell to the mean of its neighbours.
    fn sweep(&mut self) {
        for (rows, next) in self
            .now
            .windows(3 * SIDE)
            .step_by(SIDE)
            .zip(self.next[SIDE..].chunks_mut(SIDE))
        {
            for x in 1..SIDE - 1 {
                next[x] =
                    (rows[x] + rows[SIDE + x - 1] + rows[SIDE + x + 1] + rows[2 * SIDE + x]) / 4.0;
            }
        }
        std::mem::swap(&mut self.now, &mut self.next);
    }

    fn residual(&self) -> f32 {
        self.now
            .iter()
            .zip(&self.next)
            .map(|(now, before)| (now - before).abs())
            .sum()
    }

    #[range("download", color = "orange", category = "copy")]
    fn download(&self) -> Vec<f32> {
        self.now.clone()
    }
}

/// Creates a cold plate with a hot disc in the middle.
#[range("set-up", color = "gray")]
fn set_up() -> Vec<f32> {
    let from_middle = |at: usize| at as f32 - SIDE as f32 / 2.0;
    let is_hot = |cell: usize| from_middle(cell / SIDE).hypot(from_middle(cell % SIDE)) < 100.0;
    (0..SIDE * SIDE)
        .map(|cell| if is_hot(cell) { 100.0 } else { 0.0 })
        .collect()
}

#[range(color = "green")]
fn compute(plate: &mut Plate) {
    for i in 0..5 {
        scope!("iteration {i}", color = Color::palette(i), payload = i);
        (0..SWEEPS).for_each(|_| plate.sweep());
        let residual = plate.residual();
        counter!("residual", residual);
        println!("iteration {i}: residual {residual:.0}");
    }
}

#[range]
fn main() {
    let before = set_up();
    let mut plate = Plate::upload(&before);
    compute(&mut plate);
    let after = plate.download();
    mark!("done");

    let heat = |cells: &[f32]| cells.iter().copied().map(f64::from).sum::<f64>();
    println!(
        "heat before {:.0}, after {:.0}",
        heat(&before),
        heat(&after)
    );
}
