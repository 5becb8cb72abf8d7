//! Writes simulated runs as SQLite exports of Nsight Systems, with the `sqlite3` program.

use gpu_annotate_tests::Run;
use std::collections::HashMap;
use std::fmt::Write;
use std::path::Path;

const SCHEMA: &str = "
pragma journal_mode = off; pragma synchronous = off; begin;
create table StringIds (id integer primary key, value);
create table TARGET_INFO_SESSION_START_TIME (utcEpochNs);
create table ThreadNames (globalTid, nameId, priority);
create table NVTX_EVENTS (eventType, globalTid, textId, start, end);
create table CUPTI_ACTIVITY_KIND_RUNTIME (start, end, globalTid, correlationId, nameId);
create table CUPTI_ACTIVITY_KIND_KERNEL (start, end, globalPid, correlationId, deviceId, streamId, demangledName, shortName);
";

/// One run. Times are nanoseconds from its start.
pub struct Export {
    sql: String,
    strings: HashMap<String, usize>,
    calls: u64,
    /// The process that events are added to.
    pid: u64,
}

impl Export {
    /// Runs with different numbers lie an hour apart, in the order of their numbers.
    pub fn new(number: u64) -> Self {
        let start = 1_700_000_000_000_000_000 + number * 3_600_000_000_000;
        Self {
            sql: format!("{SCHEMA}insert into TARGET_INFO_SESSION_START_TIME values ({start});\n"),
            strings: HashMap::new(),
            calls: 0,
            pid: 100,
        }
    }

    /// Makes later events those of this rank's process.
    pub fn begin_rank(&mut self, rank: u64) {
        self.pid = 100 + rank;
        let name = self.string(&format!("MPI Rank {rank}"));
        self.insert("ThreadNames", &[self.thread(0), name, 0]);
    }

    /// Adds a push/pop range. Thread 0 is the main thread.
    pub fn range(&mut self, name: &str, thread: u64, begin: f64, end: f64) {
        let name = self.string(name);
        self.insert(
            "NVTX_EVENTS",
            &[59, self.thread(thread), name, begin as u64, end as u64],
        );
    }

    /// Adds a call of CUDA's runtime.
    pub fn call(&mut self, function: &str, thread: u64, begin: f64, end: f64) {
        self.calls += 1;
        let name = self.string(function);
        let values = [
            begin as u64,
            end as u64,
            self.thread(thread),
            self.calls,
            name,
        ];
        self.insert("CUPTI_ACTIVITY_KIND_RUNTIME", &values);
    }

    /// Adds the kernel that the latest call launched.
    pub fn kernel(&mut self, name: &str, begin: f64, end: f64) {
        let name = self.string(name);
        let values = [
            begin as u64,
            end as u64,
            self.pid << 24,
            self.calls,
            0,
            7,
            name,
            name,
        ];
        self.insert("CUPTI_ACTIVITY_KIND_KERNEL", &values);
    }

    pub fn save(self, path: &Path) {
        let sqlite = Run::program("sqlite3");
        std::fs::write(sqlite.path("run.sql"), self.sql + "commit;\n").unwrap();
        sqlite
            .args([std::path::absolute(path).unwrap()])
            .args([".read run.sql"])
            .succeed();
    }

    fn thread(&self, thread: u64) -> u64 {
        self.pid << 24 | (self.pid + 1000 * thread)
    }

    fn string(&mut self, text: &str) -> u64 {
        if !self.strings.contains_key(text) {
            let id = self.strings.len() + 1;
            writeln!(
                self.sql,
                "insert into StringIds values ({id}, '{}');",
                text.replace('\'', "''")
            )
            .unwrap();
            self.strings.insert(text.into(), id);
        }
        self.strings[text] as u64
    }

    fn insert(&mut self, table: &str, values: &[u64]) {
        let values: Vec<_> = values.iter().map(u64::to_string).collect();
        writeln!(
            self.sql,
            "insert into {table} values ({});",
            values.join(",")
        )
        .unwrap();
    }
}
