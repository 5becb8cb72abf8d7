//! Device workloads that are built from the recordings in `tests/h100`.
//!
//! A run replays a recording's steps: its ranges, launches, kernels and synchronising calls, with
//! noise on the recorded times. The device is simulated as one queue, so the waits follow from how fast
//! the host and the kernels are.

use super::export::Export;
use super::noise::Noise;
use super::trials::{Case, Workload};
use gpu_annotate_tests::{Run, repository};
use serde_json::Value;
use std::collections::HashMap;
use std::path::Path;

const ROUNDS: usize = 34;
/// Each recording, and the range whose host time is made slower in it.
const RECORDINGS: [(&str, &str); 3] = [
    ("torch-train", "load batch"),
    ("torch-eager", "attention"),
    ("starve", "tokenize"),
];
const CASES: [Case; 4] = [
    Case::harmless("No change", &["same"]),
    Case::harmless("A faster host that waits longer", &["faster-host"]),
    Case::slower("One kernel", &["kernel"]),
    Case::slower("One range's host time", &["range"]),
];

/// The events within the calls of `step`, in order of time. `kind` is that of an [`Action`].
const EVENTS: &str = "
create temp view ranges as select start, end, globalTid thread, coalesce(text, value) name
    from NVTX_EVENTS left join StringIds on id = textId where eventType = 59;
create temp view calls as select start, end, globalTid thread, correlationId, value name
    from CUPTI_ACTIVITY_KIND_RUNTIME join StringIds on id = nameId;
select * from (
    select 'push' kind, start, start end, thread, name, 0 duration from ranges
    union all select 'pop', end, end, thread, name, 0 from ranges
    union all select 'wait', start, end, thread, name, 0 from calls
        where name like '%Synchronize%' or name like '%DtoH%'
    union all select 'launch', min(calls.start), max(calls.end), thread, value, kernel.end - kernel.start
        from CUPTI_ACTIVITY_KIND_KERNEL kernel join calls using (correlationId) join StringIds on id = demangledName
        group by kernel.rowid
) where start between (select min(start) from ranges where name = 'step') and (select max(end) from ranges where name = 'step')
order by start";

enum Action {
    Push,
    Pop,
    Wait,
    /// A launch call, with its own duration and its kernel's.
    Launch {
        call: f64,
        kernel: f64,
    },
}

struct Event {
    action: Action,
    /// The host time since the previous event ended.
    gap: f64,
    thread: u64,
    /// The name of the range or of the kernel.
    name: String,
}

/// Generates the runs that the pool lacks.
pub fn workloads(pool: &Path) -> Vec<Workload> {
    let workload = |(name, range): (&str, &str)| {
        let folder = pool.join("h100").join(name);
        let workload = Workload {
            name: name.into(),
            folder,
            extension: "sqlite",
            cases: CASES.into(),
        };
        let events = read(name);
        workload.generate(ROUNDS, |variant, seed, path| {
            replay(&events, variant, range, seed).save(path)
        });
        workload
    };
    RECORDINGS.map(workload).into()
}

fn read(recording: &str) -> Vec<Event> {
    let script = "gzip -dc \"$0\" > export.sqlite && sqlite3 -json export.sqlite \"$1\"";
    let file = repository(&format!("tests/h100/nsys/{recording}.sqlite.gz"));
    let outcome = Run::program("sh")
        .args(["-c", script])
        .args([file])
        .args([EVENTS])
        .succeed();
    let rows: Vec<Value> = serde_json::from_str(&outcome.stdout).unwrap();
    let (mut threads, mut previous_end) = (HashMap::new(), f64::INFINITY);
    let event = |row: &Value| {
        let [start, end, kernel] =
            ["start", "end", "duration"].map(|key| row[key].as_f64().unwrap());
        let next_thread = threads.len() as u64;
        Event {
            action: match row["kind"].as_str().unwrap() {
                "push" => Action::Push,
                "pop" => Action::Pop,
                "wait" => Action::Wait,
                _ => Action::Launch {
                    call: end - start,
                    kernel,
                },
            },
            gap: (start - std::mem::replace(&mut previous_end, end)).max(100.0),
            thread: *threads.entry(row["thread"].as_u64()).or_insert(next_thread),
            name: row["name"].as_str().unwrap().into(),
        }
    };
    rows.iter().map(event).collect()
}

/// The name of the kernel with the most device time.
fn costliest_kernel(events: &[Event]) -> &str {
    let mut totals = HashMap::<&str, f64>::new();
    for event in events {
        if let Action::Launch { kernel, .. } = event.action {
            *totals.entry(&event.name).or_default() += kernel;
        }
    }
    totals
        .into_iter()
        .max_by(|a, b| a.1.total_cmp(&b.1))
        .unwrap()
        .0
}

/// Simulates one run of a variant. In the variant `range`, the range `slow_range` is slower.
fn replay(events: &[Event], variant: &str, slow_range: &str, seed: u64) -> Export {
    let (mut export, mut noise) = (Export::new(seed), Noise::new(seed));
    let host = noise.of_run() * if variant == "faster-host" { 0.25 } else { 1.0 };
    let (device, slow_kernel) = (noise.factor(0.01), costliest_kernel(events));
    let planted = |is_slower: bool| if is_slower { 1.25 } else { 1.0 };
    // Each name also has a speed of its own in each run, and each step has one too.
    let (mut speeds, mut of_step) = (HashMap::new(), 1.0);
    let (mut now, mut device_free, mut open) = (1e3, 0.0_f64, Vec::<(&Event, f64)>::new());
    for event in events {
        let innermost = open.last().map_or("", |(range, _)| &range.name);
        let is_in_slow_range = open.iter().any(|(range, _)| range.name == slow_range);
        let of_range = *speeds
            .entry(innermost)
            .or_insert_with(|| noise.factor(0.02));
        let pace = host * of_step * of_range * planted(variant == "range" && is_in_slow_range);
        now += event.gap * pace * noise.of_call();
        match event.action {
            Action::Push => {
                if event.name == "step" {
                    of_step = noise.factor(0.03);
                }
                open.push((event, now));
            }
            Action::Pop => {
                let index = open
                    .iter()
                    .rposition(|(range, _)| range.thread == event.thread);
                let (range, began) = open.remove(index.unwrap());
                export.range(&range.name, range.thread, began, now);
            }
            Action::Wait => {
                let returned = device_free.max(now) + 5e3;
                export.call("cudaStreamSynchronize", event.thread, now, returned);
                now = returned;
            }
            Action::Launch { call, kernel } => {
                let returned = now + call * pace * noise.of_call();
                export.call("cudaLaunchKernel", event.thread, now, returned);
                let of_kernel = *speeds
                    .entry(&event.name)
                    .or_insert_with(|| noise.factor(0.01));
                let factor =
                    device * of_kernel * planted(variant == "kernel" && event.name == slow_kernel);
                let begin = device_free.max(returned) + 1e3;
                (now, device_free) = (returned, begin + kernel * factor * noise.factor(0.02));
                export.kernel(&event.name, begin, device_free);
            }
        }
    }
    export
}
