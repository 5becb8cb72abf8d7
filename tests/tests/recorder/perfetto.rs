//! The recorder's files in Perfetto's own trace processor.

use gpu_annotate_tests::cargo::example;
use gpu_annotate_tests::readers::perfetto::query;
use gpu_annotate_tests::{Build, Kind, Outcome, Run, Tool, sorted};

/// Each slice below its ancestors, in the order of time.
const PATHS: &str = "with recursive path(id, text) as (
        select id, coalesce(category || ':', '') || name from slice where parent_id is null
        union all select s.id, text || ' > ' || coalesce(s.category || ':', '') || s.name
        from slice s join path on s.parent_id = path.id
    ) select text from path join slice using (id) order by ts, id";
const ARGUMENTS: &str =
    "select name || ': ' || group_concat(substr(key, 7) || '=' || display_value, ' ' order by key)
    from slice join args using (arg_set_id) where key like 'debug.%' group by slice.id order by ts";
const SAMPLES: &str = "select name || '=' || value || coalesce(' ' || unit, '')
    from counter join process_counter_track t on t.id = track_id order by ts";
const TRACKS: &str = "select s.name || ' on ' || t.name from slice s join process_track t on t.id = track_id order by ts";

/// All of the run's files, one after the other.
fn joined(outcome: &Outcome) -> Vec<u8> {
    outcome
        .traces()
        .iter()
        .flat_map(|file| std::fs::read(file).unwrap())
        .collect()
}

fn recorded(scenario: &str) -> Vec<u8> {
    joined(&Run::scenario(scenario).under(Tool::Recorder).finish())
}

#[test]
fn rows_nesting_and_durations_are_those_of_the_file() {
    let runs = [example("pipeline"), example("server")].map(Run::program);
    for run in runs
        .into_iter()
        .chain(["random 1", "overlap", "paused", "late"].map(Run::scenario))
    {
        let outcome = run.under(Tool::Recorder).succeed();
        let timeline = outcome.timeline(Tool::Recorder);
        let [paths, times] = query(
            &joined(&outcome),
            [PATHS, "select ts || '+' || dur from slice"],
        );
        assert!(paths.len() > 3);
        assert_eq!(
            sorted(paths),
            sorted(
                timeline
                    .paths()
                    .iter()
                    .map(|path| path.replace(['!', '~'], ""))
            )
        );
        let duration = |span: &gpu_annotate_tests::Span| {
            if span.kind == Kind::Mark {
                0
            } else {
                span.duration()
            }
        };
        assert_eq!(
            sorted(times),
            sorted(
                timeline
                    .spans
                    .iter()
                    .map(|span| format!("{}+{}", span.begin, duration(span)))
            )
        );
    }
}

#[test]
fn processes_threads_and_source_lines_have_their_names() {
    let [threads, lines] = query(
        &recorded("threads"),
        [
            "select name || ' on ' || process_name || '/' || thread_name from (
                select s.name, ts, t.name as thread_name, p.name as process_name from slice s
                join thread_track on track_id = thread_track.id join thread t using (utid) join process p using (upid)
            ) order by ts",
            "select extract_arg(arg_set_id, 'source.file_name') || ':' || extract_arg(arg_set_id, 'source.line_number')
            from slice where name = 'hop'",
        ],
    );
    assert_eq!(
        threads,
        [
            "long on scenarios/a worker with a long name",
            "short on scenarios/short",
            "renamed on scenarios/rank 3"
        ]
    );
    let (file, line) = lines[0].split_once(':').unwrap();
    let source = std::fs::read_to_string(gpu_annotate_tests::repository(file)).unwrap();
    assert!(
        source
            .lines()
            .nth(line.parse::<usize>().unwrap() - 1)
            .unwrap()
            .contains("start!(\"hop\")")
    );
}

#[test]
fn fields_and_options_are_arguments() {
    let [arguments] = query(
        &[recorded("fields"), recorded("options")].concat(),
        [ARGUMENTS],
    );
    assert_eq!(
        arguments[..6],
        [
            "attribute: batch=4 dtype=f16 n=4 owned=é \"quoted\" payload=9 shape=[1, 2]",
            "numbers: float=0.5 no=false signed=-1 yes=true",
            "clash: _payload=1 payload=mine",
            "plain: a=1 b=two c=3",
            "outer: category=io color=#008000 payload=-5",
            "hex: category=net color=#76b900 payload=9223372036854775807",
        ]
    );
}

#[test]
fn counters_streams_and_allocations_have_tracks() {
    let [samples] = query(&recorded("counters"), [SAMPLES]);
    assert_eq!(
        samples[2..],
        [
            "server: queue depth=5.0 requests",
            "loss=0.25",
            "server: gpu 1=4096.0 bytes"
        ]
    );

    let [tracks] = query(&recorded("streams"), [TRACKS]);
    assert_eq!(
        tracks,
        [
            "explicit on copies",
            "current on copies",
            "overlapping on copies",
            "inner on null stream",
            "reused on stream 5"
        ]
    );

    let [samples, tracks] = query(&recorded("allocations"), [SAMPLES, TRACKS]);
    assert_eq!(
        samples,
        [1024, 2048, 1024, 0, 10].map(|n| format!("memory: live bytes on cuda:0={n}.0 bytes"))
    );
    assert_eq!(
        (tracks.len(), &tracks[0][..]),
        (3, "block (1.00 KiB) on allocations")
    );
}

#[test]
fn a_killed_program_leaves_a_file_that_opens() {
    let [slices] = query(
        &recorded("ending kill"),
        ["select name || ' ' || dur from slice order by ts"],
    );
    assert_eq!(
        slices,
        [
            "from an ended thread 0",
            "still running -1",
            "open -1",
            "main -1",
            "last 0"
        ]
    );
}

#[test]
fn load_and_odd_text_import_without_a_fault() {
    let run = Run::scenario("any_text texts").under(Tool::Recorder);
    std::fs::write(
        run.path("texts"),
        ["語".repeat(350_000), "a\0b\n%s\"".into(), String::new()].join("\x1e"),
    )
    .unwrap();
    let trace = [
        joined(&run.succeed()),
        recorded("race"),
        recorded("flood 100000"),
        recorded("many_threads 500"),
    ];
    let [counts] = query(
        &trace.concat(),
        [
            "select name || ' ' || count(*) || ' ' || max(depth) from slice
        where name in ('flood', 'inner', 'mark 1', 'thread') group by name",
        ],
    );
    assert_eq!(
        counts,
        [
            "flood 100000 0",
            "inner 3 2",
            "mark 1 640 1",
            "thread 500 0"
        ]
    );
}

const WORK: &str = "select p.name || '|' || ts || '|' || (ts + dur) from slice s
    join thread_track on track_id = thread_track.id join thread using (utid) join process p using (upid)
    where s.name = 'work' and depth = 0 order by p.name";
const SIZES: &str = "select cast(count(distinct upid) as text) from counter join process_counter_track t on t.id = track_id";

#[test]
fn four_ranks_under_mpirun_join_into_one_timeline() {
    for output in ["out.pftrace", "%h-%r.pftrace"] {
        let outcome = Run::program("mpirun")
            .args(
                "--allow-run-as-root --oversubscribe --mca plm isolated -n 4 --tag-output"
                    .split(' '),
            )
            .args([Build::On.file("scenarios"), "rank".into()])
            .under(Tool::Recorder)
            .env("GPU_ANNOTATE_OUTPUT", output)
            .succeed();
        let [work, sizes] = query(&joined(&outcome), [WORK, SIZES]);
        assert_eq!(
            (outcome.traces().len(), work.len(), &sizes[0][..]),
            (4, 4, "4")
        );
        for (rank, row) in work.iter().enumerate() {
            let numbers = |text: &str| -> Vec<u64> {
                text.split(['|', ' ', ':'])
                    .filter_map(|n| n.parse().ok())
                    .collect()
            };
            let line = outcome
                .stdout
                .lines()
                .find(|line| line.contains(&format!(",{rank}]")))
                .unwrap();
            let ([before, after], [.., begin, end]) = (&numbers(line)[..], &numbers(row)[..])
            else {
                panic!("{line}")
            };
            assert!(
                row.starts_with(&format!("scenarios (rank {rank} on ")),
                "{row}"
            );
            assert!(
                before - 100_000 <= *begin && *end <= after + 100_000,
                "{row} {line}"
            );
        }
    }
}

#[test]
fn ranks_on_two_hosts_stay_apart_though_their_ids_are_the_same() {
    let on_host = |rank: &str| {
        let run = Run::scenario("rank")
            .env("LD_PRELOAD", Build::On.file("other_host"))
            .env("RANK", rank);
        joined(
            &run.env("STAND_IN_HOST", format!("node{rank}"))
                .under(Tool::Recorder)
                .succeed(),
        )
    };
    // The file that was written later comes first.
    let (earlier, later) = (on_host("0"), on_host("1"));
    let [work, sizes] = query(&[&later[..], &earlier].concat(), [WORK, SIZES]);
    assert_eq!(
        work,
        [earlier, later].map(|alone| query(&alone, [WORK])[0][0].clone())
    );
    let processes: Vec<_> = work
        .iter()
        .map(|row| row.split('|').next().unwrap())
        .collect();
    assert_eq!(
        processes,
        ["scenarios (rank 0 on node0)", "scenarios (rank 1 on node1)"]
    );
    assert_eq!(sizes, ["2"]);
}
