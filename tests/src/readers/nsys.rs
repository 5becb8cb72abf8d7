//! Runs a program under Nsight Systems, and reads the SQLite export of its profile.

use crate::timeline::title;
use crate::{Build, Kind, Outcome, Run, Span, Timeline};
use serde_json::Value;
use std::path::Path;

const MARK: u64 = 34;
const PUSH: u64 = 59;

/// Prepares to run a program under `nsys profile` with these extra options. Arguments that are
/// added to the result go to the program.
pub fn under_nsys(options: &str, program: &Path) -> Run {
    let profile = "profile -t nvtx -s none --cpuctxsw=none -o report";
    Run::program(crate::vendor_tool("NSYS"))
        .args(profile.split(' ').chain(options.split_whitespace()))
        .args([program])
}

/// Like [`under_nsys`], but nsys records only the ranges named `trigger`. `at_end` is what it does
/// when such a range ends: `stop` or `repeat`.
///
/// nsys starts its program before it watches for the range, so a shell waits for that first.
pub fn under_nsys_capturing(trigger: &str, at_end: &str, program: &Path) -> Run {
    let script = r#"
        until "$0" sessions list | grep -q "^ *$NSYS_PROFILING_SESSION_ID .* StartRange "; do
            [ $((tries += 1)) -lt 300 ] || { echo "nsys never watched for the range" >&2; exit 1; }
            sleep 0.1
        done
        exec "$@""#;
    let options = format!("-c nvtx -p {trigger} --capture-range-end={at_end}");
    under_nsys(&options, Path::new("sh"))
        .args(["-c", script])
        .args([&crate::vendor_tool("NSYS"), program])
}

pub struct Report(pub Outcome);

impl Report {
    pub fn of_scenario(options: &str, arguments: &str) -> Self {
        Self::of(under_nsys(options, &Build::On.file("scenarios")).args(arguments.split(' ')))
    }

    pub fn of(run: Run) -> Self {
        let outcome = run.succeed();
        let [report, export] =
            ["report.nsys-rep", "report.sqlite"].map(|name| outcome.folder().join(name));
        Run::program(crate::vendor_tool("NSYS"))
            .args("export -t sqlite --include-json true -o".split(' '))
            .args([export, report])
            .succeed();
        Self(outcome)
    }

    fn rows(&self, sql: &str) -> Vec<Value> {
        let export = self.0.folder().join("report.sqlite");
        let json = Run::program("sqlite3")
            .args(["-json"])
            .args([export])
            .args([sql])
            .succeed()
            .stdout;
        if json.is_empty() {
            Vec::new()
        } else {
            serde_json::from_str(&json).unwrap()
        }
    }

    /// Runs a query on the export, and returns the first column of each row as text.
    pub fn column(&self, sql: &str) -> Vec<String> {
        self.rows(sql)
            .iter()
            .map(|row| text(row.as_object().unwrap().values().next().unwrap()))
            .collect()
    }

    pub fn warnings(&self) -> Vec<String> {
        self.column("select text from DIAGNOSTIC_EVENT where severity in (2, 3)")
    }

    /// Builds the timeline of NVTX events. nsys nests ranges within each domain, but this derives
    /// nesting from the times, across domains.
    pub fn timeline(&self) -> Timeline {
        let rows = self.rows(
            "select start, end, eventType, globalTid, endGlobalTid, jsonText,
                coalesce(text, (select value from StringIds where id = textId), '') as name,
                coalesce((select text from NVTX_EVENTS d where d.eventType = 75 and d.domainId = e.domainId
                    and d.globalTid >> 24 = e.globalTid >> 24), '') as domain,
                coalesce((select text from NVTX_EVENTS c where c.eventType = 33 and c.domainId = e.domainId
                    and c.category = e.category), nullif(category, 0)) as category,
                iif(color, printf('%08x', color), null) as color,
                coalesce(uint64Value, int64Value, doubleValue) as payload
            from NVTX_EVENTS e where eventType in (34, 59, 60) order by rowid",
        );
        let mut edges = Vec::new();
        for (index, row) in (0..).zip(&rows) {
            edges.push((row["start"].as_u64().unwrap(), true, index, row));
            edges.extend(row["end"].as_u64().map(|end| (end, false, index, row)));
        }
        edges.sort_by_key(|(time, ..)| *time);

        let mut timeline = Timeline::default();
        for (time, is_begin, index, row) in edges {
            let span = span(row);
            let stack = if span.kind == Kind::Start {
                index
            } else {
                span.thread
            };
            if is_begin {
                timeline.begin(stack, span);
            } else {
                assert_eq!(
                    timeline.end(stack, time).unwrap().begin,
                    span.begin,
                    "{} does not nest",
                    span.title
                );
            }
        }
        for row in
            self.rows("select globalTid, text from NVTX_EVENTS where eventType = 39 order by start")
        {
            timeline
                .thread_names
                .insert(row["globalTid"].as_u64().unwrap(), text(&row["text"]));
        }
        timeline
    }
}

fn text(value: &Value) -> String {
    value
        .as_str()
        .map_or_else(|| value.to_string(), String::from)
}

fn span(row: &Value) -> Span {
    // nsys exports one block of fields as an object, and several as an array of objects.
    let blobs = match row["jsonText"]
        .as_str()
        .map(|json| serde_json::from_str(json).unwrap())
    {
        Some(Value::Array(blobs)) => blobs,
        blob => Vec::from_iter(blob),
    };
    let fields = blobs
        .iter()
        .flat_map(|blob| blob.as_object().unwrap())
        .map(|(key, value)| (&key[..], value));
    let options = ["category", "color", "payload"].map(|key| (key, &row[key]));
    let values = options
        .into_iter()
        .filter(|(_, value)| !value.is_null())
        .chain(fields);
    Span {
        title: title(&text(&row["domain"]), &text(&row["name"])),
        kind: match row["eventType"].as_u64().unwrap() {
            MARK => Kind::Mark,
            PUSH => Kind::Push,
            _ => Kind::Start,
        },
        thread: row["globalTid"].as_u64().unwrap(),
        end_thread: row["endGlobalTid"].as_u64(),
        begin: row["start"].as_u64().unwrap(),
        values: values
            .map(|(key, value)| (key.into(), text(value)))
            .collect(),
        ..Span::default()
    }
}
