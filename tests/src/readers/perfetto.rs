//! Runs SQL on a trace with Perfetto's trace processor, using the messages of its
//! `trace_processor.proto`.

use crate::{Run, messages, repository};
use prost::Message;

messages! {
    Stream { calls: Vec<Call> = "1" message repeated, }
    Call {
        method: Option<u32> = "2" uint32 optional,
        fatal: Option<String> = "5" string optional,
        data: Option<Vec<u8>> = "101" bytes optional,
        query: Option<Text> = "103" message optional,
        appended: Option<Reply> = "201" message optional,
        rows: Option<Reply> = "203" message optional,
        finished: Option<Text> = "212" message optional,
    }
    Text { text: Option<String> = "1" string optional, }
    Reply { error: Option<String> = "2" string optional, batches: Vec<Batch> = "3" message repeated, }
    Batch { texts: Option<String> = "5" string optional, }
}

const APPEND: u32 = 1;
const FINISH: u32 = 2;
const QUERY: u32 = 3;

/// A query for import errors. Perfetto loads most malformed traces without failing, and gives two
/// kinds of error only the severity `info`.
const FAULTS: &str = "select name from stats where value > 0 and (severity != 'info'
    or name in ('track_event_tokenizer_errors', 'tokenizer_skipped_packets'))";

/// Runs queries that each select one text column, and returns their rows. Panics on any import
/// error.
pub fn query<const N: usize>(trace: &[u8], queries: [&str; N]) -> [Vec<String>; N] {
    let call = |method| Call {
        method: Some(method),
        ..Call::default()
    };
    let mut calls: Vec<_> = trace
        .chunks(1 << 20)
        .map(|data| Call {
            data: Some(data.into()),
            ..call(APPEND)
        })
        .collect();
    calls.push(call(FINISH));
    for sql in [FAULTS]
        .into_iter()
        .chain(queries)
        .flat_map(|sql| [sql, "select '\x1e'"])
    {
        calls.push(Call {
            query: Some(Text {
                text: Some(sql.into()),
            }),
            ..call(QUERY)
        });
    }

    let run = Run::program("sh")
        .args(["-c", "exec node \"$@\" <requests >replies", "sh"])
        .args([
            repository("tests/src/readers/engine.cjs"),
            crate::vendor_tool("PERFETTO_ENGINE"),
        ]);
    std::fs::write(run.path("requests"), Stream { calls }.encode_to_vec()).unwrap();
    let replies = std::fs::read(run.succeed().folder().join("replies")).unwrap();

    let mut cells = String::new();
    for call in Stream::decode(&replies[..]).unwrap().calls {
        let reply = call.appended.or(call.rows).unwrap_or_default();
        let error = call
            .fatal
            .or(reply.error)
            .or(call.finished.and_then(|finished| finished.text));
        assert_eq!(error.unwrap_or_default(), "");
        cells.extend(reply.batches.iter().map(Batch::texts));
    }
    let rows = |cells: &str| {
        cells
            .split_terminator('\0')
            .map(String::from)
            .collect::<Vec<_>>()
    };
    let mut results = cells.split("\x1e\0").map(rows);
    assert_eq!(results.next().unwrap(), [""; 0]);
    queries.map(|_| results.next().unwrap())
}
