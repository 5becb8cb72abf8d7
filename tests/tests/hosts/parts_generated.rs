//! Tests that a report on a partial recording only gives true figures, or marks them with a note.
//!
//! Each generated program logs its own timings, which the reports must match. `PARTS` sets how many
//! programs to run, and `PARTS_FIRST` the first seed.

use crate::host::{self, RECORDED};
use crate::parts::{command, notes, number, report};
use gpu_annotate_tests::{Outcome, Run};
use serde_json::Value;
use std::collections::BTreeMap;
use std::time::Instant;

const NEVER: u64 = u64::MAX;
/// The allowed difference between the program's own clock and the recorder's, in nanoseconds.
const SLACK: u64 = 50_000;
const SECOND: u64 = 1_000_000_000;

/// The set-ups to test: `GPU_ANNOTATE`, whether a size limit is set, and the program's `WAYS`.
const WAYS: [(&str, bool, &str); 8] = [
    ("trace", false, ""),
    ("ring", true, "snapshots"),
    ("ring", true, "snapshots"),
    ("standby", false, "captures"),
    ("ring", true, "snapshots captures"),
    ("trace", true, ""),
    ("trace", false, "kill"),
    ("trace,ring", true, "snapshots captures"),
];

#[derive(Debug)]
struct Entry {
    kind: String,
    parent: usize,
    thread: u64,
    /// The lower and upper bound on the event's begin time. `ended` bounds its end time.
    began: [u64; 2],
    ended: [u64; 2],
}

impl Entry {
    fn parse(line: &str) -> Self {
        let (kind, rest) = line.split_once(' ').unwrap();
        let numbers: Vec<u64> = rest.split(' ').map(|word| word.parse().unwrap()).collect();
        Self {
            kind: kind.into(),
            parent: numbers[0] as usize,
            thread: numbers[1],
            began: [numbers[2], numbers[3]],
            ended: [numbers[4], numbers[5]],
        }
    }

    fn is_event(&self) -> bool {
        ["nested", "start", "mark"].contains(&&*self.kind)
    }

    /// Returns a lower bound on the event's duration, which is 0 if it never ended.
    fn shortest(&self) -> u64 {
        if self.ended[1] == NEVER || self.kind == "mark" {
            0
        } else {
            self.ended[0] - self.began[1]
        }
    }
}

struct Case {
    log: Vec<Entry>,
    outcome: Outcome,
    /// An upper bound on every timestamp of the process.
    horizon: u64,
}

/// A report's rows, keyed by their event's index in the log, and the report's notes.
struct Answer {
    rows: BTreeMap<usize, Value>,
    notes: String,
}

impl Answer {
    fn is_whole(&self, id: usize) -> bool {
        self.rows.get(&id).is_some_and(|row| row["cut_calls"] == 0)
    }

    fn says(&self, words: &[&str]) -> bool {
        words.iter().any(|word| self.notes.contains(word))
    }
}

impl Case {
    fn record(seed: u64, (words, has_limit, ways): (&str, bool, &str)) -> Self {
        let mut run = Run::program(host::program(RECORDED, "parts"))
            .args([&seed.to_string(), ways])
            .env("GPU_ANNOTATE", words)
            .env("GPU_ANNOTATE_OUTPUT", "run.pftrace");
        if has_limit {
            run = run.env(
                "GPU_ANNOTATE_LIMIT",
                ["6K", "12K", "24K"][(seed % 3) as usize],
            );
        }
        let began = Instant::now();
        let outcome = if ways == "kill" {
            run.finish()
        } else {
            run.succeed()
        };
        Self {
            horizon: began.elapsed().as_nanos() as u64,
            log: outcome.stdout.lines().map(Entry::parse).collect(),
            outcome,
        }
    }

    /// Reports on a file or on the folder, and checks every figure against the log.
    fn answer(&self, path: &str) -> Answer {
        // A file with no events has no payload to group by, so `--by` fails on it.
        let asked = command(self.outcome.folder(), "report --format json --by payload")
            .args([path])
            .finish();
        let document = match asked.stderr.contains("no annotation has") {
            true => report(self.outcome.folder(), path),
            false => serde_json::from_str(&asked.stdout).expect(&asked.stderr),
        };
        assert_eq!(document["processes"].as_array().unwrap().len(), 1, "{path}");
        let mut answer = Answer {
            rows: BTreeMap::new(),
            notes: notes(&document),
        };
        for row in document["rows"].as_array().unwrap() {
            let id = row["title"]
                .as_str()
                .unwrap()
                .split_once("payload=")
                .unwrap()
                .1;
            let id = id
                .trim_matches(|c: char| !c.is_ascii_digit())
                .parse()
                .unwrap();
            assert!(answer.rows.insert(id, row.clone()).is_none());
        }
        let mut in_children = vec![0; self.log.len()];
        for entry in self.log.iter().filter(|entry| entry.kind == "nested") {
            in_children[entry.parent] += entry.shortest();
        }
        for (id, row) in &answer.rows {
            let (entry, total) = (&self.log[*id], number(row, "total_ns"));
            let context = format!("{path}: {entry:?}\n{row}\n{}", answer.notes);
            let longest = entry.ended[1].min(self.horizon) - entry.began[0] + SLACK;
            assert_eq!(row["calls"], 1, "{context}");
            if answer.is_whole(*id) {
                assert!(entry.ended[0] != NEVER && total <= longest, "{context}");
                assert!(total + SLACK >= entry.shortest(), "{context}");
                assert_eq!(row["max_ns"], total, "{context}");
            } else {
                assert!(answer.says(&["Still open", "Open at the end"]), "{context}");
                assert!(
                    total <= longest || answer.says(&["Cut off", "Lost"]),
                    "{context}"
                );
                assert_eq!([&row["mean_ns"], &row["median_ns"]], [0, 0], "{context}");
            }
            // A capture lacks the child ranges that were already open at its start.
            let is_noted = answer.says(&["Cut off", "Lost"])
                || !path.ends_with(".pftrace") && answer.says(&["Only "]);
            assert!(
                number(row, "self_ns") + in_children[*id] <= longest || is_noted,
                "{context}"
            );
        }
        let lacks =
            |(id, entry): (usize, &Entry)| entry.is_event() && !answer.rows.contains_key(&id);
        let is_partial = answer.says(&["The ring has", "Only ", "early", "Cut off"]);
        let is_of_run = path == "run.pftrace";
        assert!(!is_of_run || is_partial || !self.log.iter().enumerate().any(lacks));
        answer
    }

    fn events(&self) -> impl Iterator<Item = (usize, &Entry)> {
        self.log
            .iter()
            .enumerate()
            .filter(|(_, entry)| entry.is_event())
    }

    fn check_snapshot(&self, snapshot: &Entry, answer: &Answer) {
        let (asked, written) = (snapshot.began[0], snapshot.ended[1]);
        // A thread's first mark in the snapshot shows where its window begins at the latest.
        let mut window = BTreeMap::new();
        for (id, mark) in self.events().filter(|(_, entry)| entry.kind == "mark") {
            if answer.rows.contains_key(&id) {
                window.entry(mark.thread).or_insert(mark.ended[1]);
            }
        }
        for (id, entry) in self.events().filter(|(_, entry)| entry.began[1] < asked) {
            let context = format!("{id}: {entry:?} in {snapshot:?}\n{}", answer.notes);
            let is_in_window = window
                .get(&entry.thread)
                .is_some_and(|from| entry.ended[0] > *from);
            let is_open = entry.kind != "mark" && entry.ended[0] > written;
            if answer.says(&["Lost"]) || entry.ended[0] <= written && entry.ended[1] >= asked {
                continue;
            } else if is_open {
                let total = number(answer.rows.get(&id).expect(&context), "total_ns");
                assert!(total + SLACK >= asked - entry.began[1], "{context}");
            } else {
                let may_lack = !is_in_window
                    && answer.says(&["The ring has"])
                    && !answer.rows.contains_key(&id);
                assert!(answer.is_whole(id) || may_lack, "{context}");
            }
        }
    }

    fn check_capture(&self, capture: &Entry, answer: &Answer) {
        assert!(answer.says(&["Only 1 capture"]));
        let end = capture.ended[0].min(self.log.last().unwrap().ended[0]);
        for (id, entry) in self.events() {
            let is_inside = entry.began[0] > capture.began[1] && entry.ended[1] < end;
            assert!(
                !is_inside || answer.is_whole(id) || answer.says(&["early"]),
                "{id}: {entry:?}"
            );
        }
    }

    fn check_killed(&self, answer: &Answer) {
        assert!(answer.says(&["Cut off"]));
        let killed = self.log.last().unwrap().ended[0];
        for (id, entry) in self
            .events()
            .filter(|(_, entry)| entry.began[1].saturating_add(SECOND) < killed)
        {
            let total = number(&answer.rows[&id], "total_ns");
            assert!(
                entry.ended[0] != NEVER || total + SECOND > killed - entry.began[1],
                "{entry:?}"
            );
        }
    }

    fn check(&self, ways: &str) {
        let mut singles = Vec::new();
        for path in self.outcome.traces() {
            let name = path.file_name().unwrap().to_str().unwrap();
            let answer = self.answer(name);
            match name
                .trim_end_matches(".pftrace")
                .parse::<usize>()
                .map(|id| &self.log[id])
            {
                Ok(entry) if entry.kind == "snapshot" => self.check_snapshot(entry, &answer),
                Ok(entry) => self.check_capture(entry, &answer),
                Err(_) if ways == "kill" => self.check_killed(&answer),
                Err(_) => {}
            }
            singles.push(answer);
        }
        if singles.len() < 2 {
            return;
        }
        let joined = self.answer(".");
        for (id, entry) in self.events() {
            let is_in_any = singles.iter().any(|single| single.rows.contains_key(&id));
            assert_eq!(joined.rows.contains_key(&id), is_in_any, "{id}: {entry:?}");
            let is_whole_in_any = singles.iter().any(|single| single.is_whole(id));
            assert!(
                joined.is_whole(id) == is_whole_in_any || joined.says(&["early", "Lost"]),
                "{id}: {entry:?}"
            );
        }
        command(self.outcome.folder(), "merge . -o merged").succeed();
        let merged = report_rows(&self.outcome, "merged");
        assert_eq!(merged, report_rows(&self.outcome, "."));
    }
}

/// Returns a report's rows without `samples`, which depend on the order of threads in the file.
fn report_rows(outcome: &Outcome, path: &str) -> Value {
    let mut rows = report(outcome.folder(), path)["rows"].take();
    for row in rows.as_array_mut().unwrap() {
        row["samples"].take();
    }
    rows
}

#[test]
fn parts_of_generated_programs_are_true() {
    let setting = |name, usual| std::env::var(name).map_or(usual, |text| text.parse().unwrap());
    let first: u64 = setting("PARTS_FIRST", 0);
    for seed in first..first + setting("PARTS", 48) {
        let way = WAYS[(seed % 8) as usize];
        let case = Case::record(seed, way);
        if std::panic::catch_unwind(|| case.check(way.2)).is_err() {
            let folder = case.outcome.folder().to_owned();
            std::fs::write(folder.join("log"), &case.outcome.stdout).unwrap();
            std::mem::forget(case);
            panic!(
                "seed {seed}, {way:?}; the files stay in {}",
                folder.display()
            );
        }
    }
}
