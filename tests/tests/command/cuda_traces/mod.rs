//! CUDA's facts on their way through the writer into the summary, the command and Perfetto.

mod program;

use crate::support::*;
use gpu_annotate_tests::sorted;
use program::{Program, Recorded};
use serde_json::{Value, json};

/// The kernels of programs with even seeds overlap.
fn random_program(seed: u64, actions: usize) -> Recorded {
    let mut program = Program::new(seed, actions as u64, 0);
    program.overlaps = seed.is_multiple_of(2);
    (0..actions).for_each(|_| program.act());
    program.finish()
}

fn report_of(trace: &[u8]) -> Value {
    let run = with_file(command("report --format json --tree --idle x"), "x", trace);
    serde_json::from_str(&run.succeed().stdout).unwrap()
}

/// The values of these keys in each element of a JSON array that has the first key, as sorted text.
fn columns(array: &Value, keys: &[&str]) -> Vec<String> {
    let rows = array.as_array().into_iter().flatten();
    let rows = rows.filter(|row| row[keys[0]].as_u64().is_some_and(|first| first > 0));
    sorted(rows.map(|row| Value::from_iter(keys.iter().map(|key| row[key].clone())).to_string()))
}

fn as_text(rows: impl Iterator<Item = Value>) -> Vec<String> {
    sorted(rows.filter(|row| row[0] != 0).map(|row| row.to_string()))
}

/// The two are computed independently: in bounded memory as events come, and from a whole trace.
#[test]
fn the_summary_and_the_command_give_the_same_figures() {
    for seed in 0..8 {
        let Recorded { trace, summary, .. } = random_program(seed, 600);
        let (report, cuda) = (report_of(&trace), &summary.cuda);
        let rows = summary
            .rows
            .iter()
            .map(|row| json!([row.device_time, row.title, row.calls]));
        let kernels = summary
            .kernels
            .iter()
            .map(|row| json!([row.total, row.name, row.calls]));
        let waits = cuda
            .waits
            .iter()
            .map(|row| json!([row.total, row.range, row.call, row.calls]));
        let errors = cuda
            .failures
            .iter()
            .map(|row| json!([row.count, row.range, row.call, row.code]));
        let memory = cuda
            .allocations
            .iter()
            .map(|row| json!([row.allocated, row.range, row.retained]));
        for (found, array, keys) in [
            (as_text(rows), "rows", &["device_ns", "title", "calls"][..]),
            (as_text(kernels), "kernels", &["total_ns", "name", "calls"]),
            (
                as_text(waits),
                "waits",
                &["total_ns", "name", "call", "calls"],
            ),
            (
                as_text(errors),
                "errors",
                &["count", "name", "call", "code"],
            ),
            (
                as_text(memory),
                "rows",
                &["allocated_bytes", "title", "retained_bytes"],
            ),
        ] {
            assert!(!found.is_empty(), "seed {seed}: {keys:?}");
            assert_eq!(
                found,
                columns(&report[array], keys),
                "seed {seed}: {keys:?}"
            );
        }
        let nodes = summary
            .tree
            .iter()
            .map(|node| json!([node.device_time, node.depth, node.title]));
        let expected = columns(&report["tree"], &["device_ns", "depth", "title"]);
        assert_eq!(as_text(nodes), expected, "seed {seed}");
        let peak = number(row(&report, "main"), "peak_bytes");
        assert_eq!(cuda.peaks[0].peak, peak, "seed {seed}");
    }
}

#[test]
fn what_two_files_of_a_process_both_have_counts_once() {
    for seed in 0..2 {
        let [short, long] = [300, 500].map(|actions| random_program(seed, actions).trace);
        let run = with_file(
            with_file(command("merge a b -o out"), "a", &short),
            "b",
            &long,
        );
        let merged = std::fs::read(run.succeed().folder().join("out")).unwrap();
        assert!(merged.len() < long.len() + short.len() / 2);
        let expected = report_of(&long);
        for found in [[short, long].concat(), merged].map(|both| report_of(&both)) {
            for (array, keys) in [
                (
                    "rows",
                    &[
                        "device_ns",
                        "title",
                        "calls",
                        "allocated_bytes",
                        "peak_bytes",
                    ][..],
                ),
                ("kernels", &["total_ns", "name", "calls"]),
                ("waits", &["total_ns", "name", "call", "calls"]),
                ("errors", &["count", "name", "call"]),
            ] {
                assert_eq!(
                    columns(&found[array], keys),
                    columns(&expected[array], keys)
                );
            }
        }
    }
}

#[test]
fn work_that_is_reported_after_later_work_keeps_its_time_and_its_phases() {
    let mut program = Program::new(1, 1, 0);
    program.report_out_of_order();
    let Recorded {
        trace,
        summary,
        kernels,
        ..
    } = program.finish();
    let rows = summary
        .rows
        .iter()
        .map(|row| json!([row.device_time, row.title]));
    assert_eq!(
        as_text(rows),
        columns(&report_of(&trace)["rows"], &["device_ns", "title"])
    );

    let run = with_file(command(""), "x", &trace);
    let phases = gpu_annotate_tests::trace::Trace::read(&run.path("x"))
        .phases
        .spans;
    for (begin, path) in kernels {
        let mut own = phases.iter().filter(|phase| phase.title == path[1]);
        assert!(
            own.any(|phase| phase.begin.abs_diff(begin) <= 1),
            "{path:?}"
        );
    }
}

#[test]
fn the_summary_shows_estimates_waits_errors_and_allocations() {
    let text = random_program(1, 600).summary.table();
    assert_line(&text, &["~", "attention"]);
    assert_line(&text, &["~", "  kernel0<float>"]);
    assert_line(&text, &["KiB", "cuMemcpyDtoHAsync in "]);
    assert_line(&text, &["1", "cuLaunchKernel in "]);
    assert_line(&text, &["CUDA's allocations on CUDA 0: peak"]);
}

#[test]
fn a_kernel_takes_at_most_100_bytes_however_long_its_name() {
    const KERNELS: usize = 20_000;
    let mut program = Program::new(1, 1, 4000);
    for index in 0..KERNELS {
        // The ranges, and their phases on the device's tracks, are in the count too.
        if index % 8 == 0 {
            program.pop(1);
            program.push();
        }
        program.launch_kernel();
        if index % 512 == 0 {
            program.flush();
        }
    }
    let Recorded { trace, kernels, .. } = program.finish();
    assert_eq!(kernels.len(), KERNELS);
    assert!(trace.len() <= 100 * KERNELS, "{}", trace.len() / KERNELS);
}

#[cfg(feature = "vendor")]
#[test]
fn perfetto_shows_phases_above_kernels_and_calls_on_their_threads() {
    const PHASES: &str = "with work as (
            select s.*, t.name as queue, extract_arg(arg_set_id, 'debug.grid') as grid
            from slice s join process_track t on t.id = track_id
        ) select k.ts || ' ' || (
            select group_concat(name, ' > ') from (
                select p.name from work p
                where p.queue = k.queue and p.name not like 'kernel%'
                    and p.ts <= k.ts and k.ts + k.dur <= p.ts + p.dur
                order by p.depth
            )
        ) from work k where k.grid is not null and k.name like 'kernel_<float> | void nn::%'";
    const CALLS: &str = "select s.name || ' ' || ts || ' ' || (ts + dur)
        from slice s join thread_track t on t.id = track_id where s.name like 'cu%'";
    const ARROWS: &str = "select '' || count(*) from flow join slice on slice.id = slice_in
        where name like 'kernel%'";

    let Recorded {
        trace,
        kernels,
        calls,
        ..
    } = random_program(3, 500);
    let [phases, found_calls, arrows] =
        gpu_annotate_tests::readers::perfetto::query(&trace, [PHASES, CALLS, ARROWS]);
    let paths = kernels
        .iter()
        .map(|(begin, path)| format!("{begin} {}", path.join(" > ")));
    assert_eq!(sorted(phases), sorted(paths));
    let calls = calls
        .iter()
        .map(|(name, begin, end)| format!("{name} {begin} {end}"));
    assert_eq!(sorted(found_calls), sorted(calls));
    assert_eq!(arrows, [kernels.len().to_string()]);
}
