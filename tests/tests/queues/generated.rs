//! Generated work against a plain model, in the process and from the file.

use crate::{on_track, recorded, report};
use gpu_annotate_tests::{Span, sorted};

const QUEUES: [&str; 3] = ["q0", "q1", "q2"];

struct Piece<'a> {
    queue: &'a str,
    begin: u64,
    end: u64,
    ranges: Vec<&'a str>,
}

fn parse(line: &str) -> Option<Piece<'_>> {
    let mut words = line.strip_prefix("work ")?.split_whitespace();
    Some(Piece {
        queue: words.next()?,
        begin: words.next()?.parse().ok()?,
        end: words.next()?.parse().ok()?,
        ranges: words.collect(),
    })
}

/// The time that is in any of the pieces.
fn busy<'a>(pieces: impl Iterator<Item = &'a Piece<'a>>) -> u64 {
    let (mut sum, mut counted_until) = (0, 0);
    for (begin, end) in sorted(pieces.map(|piece| (piece.begin, piece.end))) {
        sum += end.saturating_sub(begin.max(counted_until));
        counted_until = counted_until.max(end);
    }
    sum
}

#[test]
fn time_counts_once_on_each_queue() {
    for seed in 0..30 {
        let outcome = recorded(&format!("generated {seed}"));
        let pieces: Vec<_> = outcome.stdout.lines().filter_map(parse).collect();
        let on = |queue| pieces.iter().filter(move |piece| piece.queue == queue);
        let (report, trace) = (report(&outcome, ""), outcome.trace());
        let entry = |list: &str, name: &str| {
            let mut entries = report[list].as_array().unwrap().iter();
            entries.find(|entry| entry["name"] == name).unwrap()
        };

        for range in ["a", "b", "c", "d"] {
            let inside = |queue| busy(on(queue).filter(|piece| piece.ranges.contains(&range)));
            let expected: u64 = QUEUES.into_iter().map(inside).sum();
            let line = format!("\n{range}={expected}\n");
            assert!(outcome.stdout.contains(&line), "seed {seed}: {line}");
            assert_eq!(entry("rows", range)["device_ns"], expected, "seed {seed}");
        }
        for queue in QUEUES {
            assert_eq!(entry("queues", queue)["busy_ns"], busy(on(queue)));
            assert_eq!(
                sorted(on_track(&trace, queue).into_iter().map(Span::duration)),
                sorted(on(queue).map(|piece| piece.end - piece.begin)),
                "seed {seed}"
            );
        }
    }
}
