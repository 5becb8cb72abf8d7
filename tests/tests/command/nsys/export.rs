//! Writes a made-up export, with only the tables and the columns that its rows have.

use fastrand::Rng;
use rusqlite::Connection;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use tempfile::TempDir;

pub const NVTX: &str = "NVTX_EVENTS";
pub const CALLS: &str = "CUPTI_ACTIVITY_KIND_RUNTIME";

/// A `globalTid`, or with the thread 0 a `globalPid`.
pub const fn id(process: u64, thread: u64) -> u64 {
    1 << 48 | process << 24 | thread
}

#[derive(Default)]
pub struct Export {
    /// Each row is its columns, with their values in SQL.
    tables: BTreeMap<String, Vec<Vec<(String, String)>>>,
    strings: Vec<String>,
}

impl Export {
    /// One range around the launch of one kernel.
    pub fn small() -> Self {
        let mut export = Self::default();
        export.push(id(1, 1), 10, 50, "step", "");
        export.call(id(1, 1), 20, 30, 1, "cudaLaunchKernel");
        export.kernel(1, 40, 140, 1, "");
        export
    }

    /// Adds a row that is written as `column=value; column=value`. The last of a column's values counts.
    pub fn add(&mut self, table: &str, row: &str) {
        let pairs = row.split("; ").filter_map(|pair| pair.split_once('='));
        let row: BTreeMap<_, _> = pairs
            .map(|(column, value)| (column.into(), value.into()))
            .collect();
        self.tables
            .entry(table.into())
            .or_default()
            .push(row.into_iter().collect());
    }

    pub fn string(&mut self, text: &str) -> usize {
        self.strings
            .iter()
            .position(|known| known == text)
            .unwrap_or_else(|| {
                self.add(
                    "StringIds",
                    &format!("id={}; value='{text}'", self.strings.len()),
                );
                self.strings.push(text.into());
                self.strings.len() - 1
            })
    }

    pub fn push(&mut self, thread: u64, start: u64, end: u64, name: &str, more: &str) {
        let row = format!("eventType=59; globalTid={thread}; start={start}; end={end}");
        self.add(NVTX, &format!("{row}; text='{name}'; {more}"));
    }

    pub fn call(&mut self, thread: u64, start: u64, end: u64, launch: u64, function: &str) {
        let (name, row) = (self.string(function), format!("start={start}; end={end}"));
        self.add(
            CALLS,
            &format!("{row}; globalTid={thread}; correlationId={launch}; nameId={name}"),
        );
    }

    pub fn kernel(&mut self, process: u64, start: u64, end: u64, launch: u64, more: &str) {
        let more = format!("demangledName={}; {more}", self.string("gemm 128"));
        self.work("KERNEL", process, [start, end], launch, &more);
    }

    pub fn work(
        &mut self,
        kind: &str,
        process: u64,
        [start, end]: [u64; 2],
        launch: u64,
        more: &str,
    ) {
        let row = format!("start={start}; end={end}; globalPid={}", id(process, 0));
        let row = format!("{row}; correlationId={launch}; deviceId=0; streamId=7; {more}");
        self.add(&format!("CUPTI_ACTIVITY_KIND_{kind}"), &row);
    }

    /// Gives the session a start on the wall clock.
    pub fn began_at(&mut self, date: u64) {
        self.add(
            "TARGET_INFO_SESSION_START_TIME",
            &format!("utcEpochNs={date}"),
        );
    }

    /// Adds one of the settings that nsys stores about a recording.
    pub fn recorded_with(&mut self, name: &str, value: &str) {
        self.add(
            "META_DATA_CAPTURE",
            &format!("name='{name}'; value='{value}'"),
        );
    }

    /// Adds a message of nsys's about a process, with the lowest severity.
    pub fn diagnose(&mut self, process: u64, message: &str) {
        let row = format!("severity=1; globalPid={}; text='{message}'", id(process, 0));
        self.add("DIAGNOSTIC_EVENT", &row);
    }

    /// The JSON of `report` with these options.
    #[track_caller]
    pub fn report(&self, options: &str) -> serde_json::Value {
        super::report(self.in_folder().path(), &format!("x.sqlite {options}"))
    }

    /// A folder that has the exports as `0.sqlite`, `1.sqlite` and so on.
    pub fn all_in_folder(exports: impl IntoIterator<Item = Self>) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (index, export) in exports.into_iter().enumerate() {
            let path = folder.path().join(format!("{index}.sqlite"));
            export.save(&path, &mut Rng::with_seed(0));
        }
        folder
    }

    /// A folder that has the export as `x.sqlite`.
    pub fn in_folder(&self) -> TempDir {
        let folder = tempfile::tempdir().unwrap();
        self.save(&folder.path().join("x.sqlite"), &mut Rng::with_seed(0));
        folder
    }

    /// Writes the database, with its columns and rows in a random order.
    pub fn save(&self, path: &Path, random: &mut Rng) {
        let mut sql = String::from("pragma synchronous = off; begin;");
        for (table, rows) in &self.tables {
            let columns: BTreeSet<_> = rows.iter().flatten().map(|(column, _)| &**column).collect();
            let (mut columns, mut rows) = (Vec::from_iter(columns), rows.clone());
            random.shuffle(&mut columns);
            random.shuffle(&mut rows);
            sql += &format!("create table {table} ({});", columns.join(", "));
            for row in rows {
                let (columns, values): (Vec<_>, Vec<_>) = row.into_iter().unzip();
                let (columns, values) = (columns.join(", "), values.join(", "));
                sql += &format!("insert into {table} ({columns}) values ({values});");
            }
        }
        Connection::open(path)
            .unwrap()
            .execute_batch(&(sql + "commit"))
            .unwrap();
    }
}
