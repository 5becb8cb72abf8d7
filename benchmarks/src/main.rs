//! Measures gpu-annotate beside its peers. docs/performance.md has the results.

mod builds;
mod command;
mod device;
mod instructions;
mod kernels;
mod real;
mod server;
mod support;
mod timing;

const SECTIONS: [(&str, fn()); 12] = [
    ("instructions", instructions::run),
    ("device", device::run),
    ("kernels", kernels::run),
    ("vendors", timing::vendors),
    ("recorder", timing::recorder),
    ("diff", command::gate),
    ("builds", builds::run),
    ("real", real::run),
    ("command", command::scale),
    ("nsys", command::nsys),
    ("questions", command::questions),
    ("server", server::run),
];

fn main() {
    let wanted: Vec<_> = std::env::args().skip(1).collect();
    let names = SECTIONS.map(|(name, _)| name);
    if let Some(unknown) = wanted.iter().find(|name| !names.contains(&name.as_str())) {
        eprintln!("no section {unknown:?}; choose from {names:?}, or give none to run all");
        std::process::exit(2);
    }
    for (name, run) in SECTIONS {
        if wanted.is_empty() || wanted.iter().any(|wanted| wanted == name) {
            run();
        }
    }
}
