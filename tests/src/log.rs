//! The reader for the stand-ins' log.

use crate::timeline::{Kind, Span, Timeline, title};
use std::path::Path;

#[derive(Clone, Debug)]
pub struct Call {
    pub pid: u32,
    pub tid: u64,
    pub name: String,
    pub id: u64,
    /// The NVTX domain, or for ROCTX the library's file.
    pub domain: String,
    pub text: String,
}

pub struct Log {
    pub calls: Vec<Call>,
    has_domains: bool,
}

impl Log {
    pub fn read(path: &Path, source: &str) -> Self {
        let text = std::fs::read_to_string(path).unwrap_or_default();
        let call = |record: &str| {
            let [_, pid, tid, name, id, domain, text] =
                record.split('\x1f').collect::<Vec<_>>()[..]
            else {
                panic!("{record}")
            };
            let (pid, tid, id) = (
                pid.parse().unwrap(),
                tid.parse().unwrap(),
                id.parse().unwrap(),
            );
            Call {
                pid,
                tid,
                name: name.into(),
                id,
                domain: domain.into(),
                text: text.into(),
            }
        };
        let calls = text
            .split_terminator('\x1e')
            .filter(|record| record.starts_with(source))
            .map(call)
            .collect();
        Self {
            calls,
            has_domains: source.starts_with("nvtx"),
        }
    }

    /// Returns `name text` for each call that has one of these names.
    pub fn lines(&self, names: &[&str]) -> Vec<String> {
        let calls = self
            .calls
            .iter()
            .filter(|call| names.contains(&call.name.as_str()));
        calls
            .map(|call| format!("{} {}", call.name, call.text).trim_end().into())
            .collect()
    }

    pub fn of_process(&self, pid: u32) -> Self {
        Self {
            calls: self
                .calls
                .iter()
                .filter(|call| call.pid == pid)
                .cloned()
                .collect(),
            ..*self
        }
    }

    /// Builds the timeline of the calls. Panics at a pop or an end that has no begin, or is in the
    /// wrong domain.
    pub fn timeline(&self) -> Timeline {
        let mut timeline = Timeline::default();
        for (time, call) in (0..).zip(&self.calls) {
            let domain = if self.has_domains {
                call.domain.as_str()
            } else {
                ""
            };
            let span = |kind| Span {
                title: title(domain, &call.text),
                kind,
                thread: call.tid,
                begin: time,
                ..Span::default()
            };
            let stack = if matches!(call.name.as_str(), "start" | "end") {
                1 << 32 | call.id
            } else {
                call.tid
            };
            match call.name.as_str() {
                "mark" => timeline.begin(stack, span(Kind::Mark)),
                "push" => timeline.begin(stack, span(Kind::Push)),
                "start" => timeline.begin(stack, span(Kind::Start)),
                "pop" | "end" => {
                    let span = timeline
                        .end(stack, time)
                        .unwrap_or_else(|| panic!("unmatched {call:?}"));
                    assert!(
                        span.title.starts_with(&title(domain, "")),
                        "{call:?} closes {}",
                        span.title
                    );
                    span.end_thread = Some(call.tid);
                }
                "thread" => {
                    timeline.thread_names.insert(call.tid, call.text.clone());
                }
                _ => {}
            }
        }
        timeline
    }
}
