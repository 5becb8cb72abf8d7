//! The reader against the writer, and against damage.

use crate::analysis::query::{By, Query};
use crate::analysis::sources::Sources;
use crate::analysis::totals::Totals;
use crate::analysis::{self, Answers};
use crate::io::input::Input;
use crate::output;
use fastrand::Rng;
use gpu_annotate_trace as trace;
use std::io::Cursor;
use std::path::Path;
use trace::format::Coverage;
use trace::{Definition, Details, DeviceWork, Expects, Report, ThreadWriter, Value};

const VERSION_1: &[u8] = include_bytes!("../../../fixtures/format-1/everything.pftrace");
const KILLED: &[u8] = include_bytes!("../../../fixtures/format-1/killed.pftrace");
const EPOCH: u64 = 1_700_000_000_000_000_000;

fn read(bytes: &[u8], query: &Query) -> Totals {
    ask(bytes, query).totals
}

fn ask(bytes: &[u8], query: &Query) -> Answers {
    let input = Input::new(Path::new("t"), Cursor::new(bytes.to_vec())).unwrap();
    analysis::ask(&Sources::of_input(input, query), query)
}

fn with_tree() -> Query {
    Query {
        tree: true,
        ..Query::default()
    }
}

/// The part of a report that both the command and the summary in the process have.
fn common_part(mut report: Report) -> Report {
    // Only `Summary::get` looks rows up by name.
    report.names.clear();
    // Each words its own advice on the work that belongs to no range.
    report.caveats.remarks.clear();
    report.caveats.unattributed_threads.clear();
    report
}

/// A process whose three threads do all kinds of things at random.
struct RandomProcess {
    random: Rng,
    time: u64,
    next_id: u64,
    started: Vec<u64>,
    submitted: Vec<u64>,
}

impl RandomProcess {
    /// The file, and the figures that the writers had.
    fn record(seed: u64, steps: usize) -> (Vec<u8>, Report) {
        let process = trace::ProcessHeader {
            pid: 7,
            title: "app",
            rank: Some(seed % 3),
            id_offset: 0,
            seed,
            began: EPOCH,
        };
        let wanted = trace::Wanted {
            packets: true,
            tree: true,
        };
        let recording = trace::Recording::new(&process, wanted);
        let mut shared = trace::Shared::new(&recording);
        let mut file = trace::run_marker(1);
        recording.header(&mut file);
        let mut threads = [1, 2, 3].map(|tid| {
            let serial = tid.into();
            let mut writer = ThreadWriter::new(&recording, trace::Thread { tid, serial });
            let labels = definitions().map(|definition| writer.define(&definition));
            (writer, labels)
        });

        let mut this = Self {
            random: Rng::with_seed(seed),
            time: EPOCH,
            next_id: 0,
            started: Vec::new(),
            submitted: Vec::new(),
        };
        for _ in 0..steps {
            let (writer, labels) = &mut threads[this.random.usize(..3)];
            this.step(writer, labels);
            if this.random.u8(..20) == 0 {
                writer.flush_to_shared(&mut shared);
                // Another thread's packets may overtake these.
                if this.random.bool() {
                    file.append(writer.packets());
                }
            }
        }
        let end = this.time + 5;
        for (mut writer, _) in threads {
            writer.close_pushes(end);
            file.extend(writer.finish(&mut shared));
        }
        shared.close_ranges(end, &mut file);
        recording.closing(end, &mut file);
        (file, shared.figures().report())
    }

    fn step(&mut self, writer: &mut ThreadWriter, labels: &[trace::LabelId; 6]) {
        let random = &mut self.random;
        self.time += 1 + (random.u64(..100_000) >> random.u32(..16));
        self.next_id += 1;
        let (time, id, index) = (self.time, self.next_id, random.usize(..4));
        let name = format!("name {}", random.u8(..5));
        let fields = [("tokens", Value::U64(random.u64(..9)))];
        let stream = trace::Stream {
            id: 3,
            title: "copies",
        };
        let details = Details {
            name: (index >= 2).then_some(&name),
            stream: (random.u8(..4) == 0).then_some(stream),
            fields: &fields,
            ..Details::default()
        };
        let (label, details) = (labels[index], (index > 0).then_some(&details));
        match random.u8(..16) {
            0..4 => writer.push(time, label, details),
            4..8 => writer.pop(time),
            8 => writer.mark(time, label, details),
            9 => {
                let is_allocation = random.u8(..4) == 0;
                writer.start(
                    time,
                    id,
                    if is_allocation { labels[4] } else { label },
                    details.filter(|_| !is_allocation),
                );
                self.started.push(id);
            }
            10 => {
                if let Some(id) = take_any(&mut self.started, random) {
                    writer.end(time, id);
                }
            }
            11 => writer.sample(time, labels[5], trace::Number::Integer(random.i64(-9..9))),
            12 => {
                writer.submit(time, id, "gemm", Expects::One);
                self.submitted.push(id);
            }
            13 => writer.device_work(&DeviceWork {
                id: take_any(&mut self.submitted, random).unwrap_or(0),
                queue: 1,
                queue_title: "gpu 0",
                name: &name,
                begin: time - 1,
                end: time - 1 + random.u64(..4) * 1000,
                ..DeviceWork::default()
            }),
            14 => writer.lost(time, 2, "no room"),
            _ => {
                writer.cover(time, Coverage::Paused);
                self.time += 700;
                writer.cover(self.time, Coverage::Recorded);
            }
        }
    }
}

fn take_any(ids: &mut Vec<u64>, random: &mut Rng) -> Option<u64> {
    (!ids.is_empty()).then(|| ids.swap_remove(random.usize(..ids.len())))
}

fn definitions() -> [Definition<'static>; 6] {
    let named = |name, origin| Definition {
        name,
        origin,
        location: Some(("main.rs", 1)),
        ..Definition::default()
    };
    [
        named("Block::run", "app::enc::Block::run"),
        named("Block::run", "app::dec::Block::run"),
        Definition {
            domain: "model",
            ..named("name {i}", "")
        },
        Definition {
            is_unnamed: true,
            ..Definition::default()
        },
        Definition {
            is_lifetime: true,
            ..named("weights", "")
        },
        Definition {
            domain: "server",
            unit: "bytes",
            ..named("depth", "")
        },
    ]
}

#[test]
fn a_file_gives_the_figures_that_its_writers_had() {
    for seed in 0..60 {
        // The last is longer than the reader's buffer.
        let (file, expected) = RandomProcess::record(seed, if seed < 59 { 400 } else { 40_000 });
        let [found, expected] = [ask(&file, &with_tree()).report, expected].map(common_part);
        assert_eq!(found.rows, expected.rows, "seed {seed}");
        assert_eq!(found, expected, "seed {seed}");
    }
}

#[test]
fn a_cut_anywhere_costs_the_next_process_nothing() {
    let query = Query::default();
    let (whole, _) = RandomProcess::record(1, 60);
    let alone = read(VERSION_1, &query).sums.figures.report().rows;
    for length in 0..whole.len() {
        let joined = [&whole[..length], VERSION_1].concat();
        let totals = read(&joined, &query);
        let rows = totals.sums.figures.report().rows;
        for row in &alone {
            let is_same = |found: &trace::Row| (&found.key, found.total) == (&row.key, row.total);
            assert!(rows.iter().any(is_same), "{length}: {}", row.title);
        }
        assert!(totals.problems.iter().all(|problem| !problem.is_bad_input));
    }
}

#[test]
fn a_run_marker_is_found_at_the_edge_of_the_buffer() {
    let (long, _) = RandomProcess::record(2, 30_000);
    let edge = 512 << 10;
    for length in edge - 20..edge + 2 {
        let totals = read(&[&long[..length], KILLED].concat(), &Query::default());
        assert_eq!(totals.processes.len(), 2, "{length}");
    }
}

fn mutate(bytes: &mut Vec<u8>, random: &mut Rng) {
    let at = random.usize(..bytes.len());
    let piece = at..bytes.len().min(at + random.usize(..60));
    match random.u8(..8) {
        0 => bytes[at] ^= 1 << random.u8(..8),
        1 => bytes[at] = random.u8(..),
        2 => bytes[at] = random.u8(..5),
        // These keep the lengths of varints, so that the damage is read and not skipped.
        3..6 => {
            let ones = random.bool();
            for byte in bytes[at..]
                .iter_mut()
                .take(10)
                .take_while(|byte| **byte >= 0x80)
            {
                *byte = if ones { 0xff } else { 0x80 };
            }
        }
        6 => bytes.extend_from_within(piece),
        _ => bytes[piece].reverse(),
    }
}

/// Drops, repeats or moves a whole packet.
fn shuffle_packets(bytes: &[u8], random: &mut Rng) -> Vec<u8> {
    let mut packets = Vec::new();
    crate::formats::perfetto::stream::for_each_packet(bytes, |packet, _| {
        let mut framed = vec![crate::formats::perfetto::stream::PACKET_TAG];
        trace::wire::Wire::varint(&mut framed, packet.len() as u64);
        packets.push([&framed, packet].concat());
        Ok(())
    });
    for _ in 0..random.usize(..6) {
        let packet = packets.remove(random.usize(3..packets.len()));
        for _ in 0..random.usize(..3) {
            packets.insert(random.usize(3..packets.len()), packet.clone());
        }
    }
    packets.concat()
}

/// `FUZZ_ROUNDS=1000000` runs it for longer.
#[test]
fn no_damage_causes_a_panic_or_steers_a_terminal() {
    let rounds = std::env::var("FUZZ_ROUNDS").map_or(1500, |text| text.parse().unwrap());
    let samples = [VERSION_1, KILLED, &RandomProcess::record(3, 150).0].map(<[u8]>::to_vec);
    let splitting = Query {
        by: vec![By::Thread, By::Name, By::Field("payload".into())],
        rates: vec!["payload".into()],
        idle: true,
        slowest: Some((3, "Block::run".into())),
        over: Some("Block::run".into()),
        ..with_tree()
    };
    let (queries, mut with_rows) = ([with_tree(), splitting, Query::default()], 0);
    for seed in 0..rounds {
        let mut random = Rng::with_seed(seed);
        let mut bytes = shuffle_packets(&samples[random.usize(..3)], &mut random);
        for _ in 0..random.usize(..5) {
            mutate(&mut bytes, &mut random);
        }
        let query = &queries[random.usize(..3)];
        let outputs = std::panic::catch_unwind(|| {
            let answers = ask(&bytes, query);
            let figures = &answers.report;
            let _may_be_empty = output::flamegraph::draw(&figures.tree);
            let json = output::json::Document::new(&answers, query)
                .to_text()
                .unwrap();
            (figures.rows.len(), output::as_text(&answers, query) + &json)
        });
        let (rows, text) = outputs.unwrap_or_else(|_| panic!("seed {seed}"));
        assert!(
            !text.contains(|c: char| c.is_control() && c != '\n'),
            "seed {seed}"
        );
        with_rows += u64::from(rows > 0);
    }
    assert!(
        with_rows > rounds / 2,
        "most damage should leave some figures"
    );
}
