//! `json FILE ROUNDS` parses and prints a JSON file repeatedly, and prints the milliseconds per
//! round.

#[unsafe(no_mangle)]
#[inline(never)]
fn counted(text: &str) -> usize {
    let value: serde_json::Value = serde_json::from_str(text).unwrap();
    serde_json::to_string_pretty(&value).unwrap().len()
}

fn main() {
    let arguments: Vec<_> = std::env::args().collect();
    let (text, rounds) = (
        std::fs::read_to_string(&arguments[1]).unwrap(),
        arguments[2].parse().unwrap(),
    );
    let start = std::time::Instant::now();
    for _ in 0..rounds {
        assert!(counted(&text) > text.len());
    }
    gpu_annotate::flush();
    println!(
        "{}",
        start.elapsed().as_secs_f64() * 1e3 / f64::from(rounds)
    );
}
