//! The table, Markdown and JSON.

use super::made_up::{Side, assert_fits_screen, assert_gate, diff, gate};
use crate::support::{assert_line, command};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::{Value, json};

fn with(rows: &[(&str, f64)]) -> Side {
    Side::once(|program| {
        rows.iter()
            .for_each(|(name, time)| program.calls(name, 10, *time))
    })
}

#[test]
fn slower_rows_come_first_and_then_the_largest_changes() {
    let old = with(&[("small", 1e3), ("gone", 3e3), ("large", 9e3)]);
    let new = with(&[("small", 1.5e3), ("come", 2e3), ("large", 4e3)]);
    let text = diff(&old, &new, "").succeed().stdout;
    let table = text
        .lines()
        .skip_while(|line| !line.starts_with("Name"))
        .take(5);
    let lines: Vec<_> = table
        .map(|line| line.split_whitespace().collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(lines[0], "Name Calls Total Self Mean p99 Verdict");
    let rows = [
        ("small", "1.00 ms > 1.50 ms slower: mean +50%"),
        ("large", "faster: mean -56%"),
        ("gone", "vanished"),
        ("come", "new"),
    ];
    for (line, (name, end)) in lines[1..].iter().zip(rows) {
        assert!(line.starts_with(name) && line.ends_with(end), "{text}");
    }

    let outcome = gate(&old, &new, "--format json");
    let found: Value = serde_json::from_str(&outcome.stdout).unwrap();
    assert_eq!(
        (outcome.status.code(), &found["status"]),
        (Some(1), &json!(1))
    );
    let small = &found["rows"][3];
    assert_eq!(
        [
            &small["name"],
            &small["verdict"],
            &small["moved"][0]["figure"]
        ],
        ["small", "slower", "mean"]
    );
    assert_eq!(
        [&small["old"]["mean_ns"], &small["new"]["p99_ns"]],
        [1_000_000, 1_500_000]
    );
}

#[test]
fn few_runs_get_a_warning() {
    for (runs, warns) in [(1, true), (4, true), (5, false)] {
        let side = Side::new(0, runs, 1, |program| program.calls("step", 10, 1e3));
        assert_eq!(
            gate(&side, &side, "")
                .stdout
                .contains("record several runs"),
            warns
        );
    }
}

#[test]
fn names_stay_text() {
    let pieces = [
        "|", "`", "``", "<b>", "</table>", "[a](b)", "*", "_", "@me", "&amp;", "\n", "\x1b[2J",
        "\"", "a b", "~~", "\\", "$",
    ];
    let mut random = fastrand::Rng::with_seed(1);
    let mut name = |index| {
        let [first, middle, last] = [(); 3].map(|()| pieces[random.usize(..pieces.len())]);
        format!("{first}{middle}{index}{last}")
    };
    let names: Vec<_> = (0..200).map(&mut name).collect();
    let rows: Vec<_> = names.iter().map(|name| (name.as_str(), 1e3)).collect();
    let (old, new) = (with(&rows), with(&rows[..100]));

    let found: Value = serde_json::from_str(&gate(&old, &new, "--format json").stdout).unwrap();
    let found = found["rows"].as_array().unwrap();
    assert!(
        names
            .iter()
            .all(|name| found.iter().any(|row| row["name"] == **name))
    );

    let markdown = gate(&old, &new, "--format markdown").stdout;
    let (mut spans, mut table_rows) = (Vec::new(), 0);
    for event in Parser::new_ext(
        &markdown,
        Options::all() - Options::ENABLE_SMART_PUNCTUATION,
    ) {
        match event {
            Event::Code(text) => spans.push(text.to_string()),
            Event::Start(Tag::TableRow) => table_rows += 1,
            Event::Text(text) => assert!(!text.contains(['@', '<', '`']), "{text}"),
            Event::Start(Tag::Paragraph | Tag::Table(_) | Tag::TableHead | Tag::TableCell)
            | Event::End(_) => {}
            other => panic!("{other:?} in\n{markdown}"),
        }
    }
    assert_eq!(table_rows, names.len() + 1, "with the whole run");
    for name in names {
        let shown = name.replace('\n', "\\n").replace('\x1b', "\\u{1b}");
        assert!(spans.contains(&shown), "{shown} in\n{markdown}");
    }
}

#[test]
fn markdown_fits_a_comment_and_keeps_the_slower_rows() {
    let names: Vec<_> = (0..1500).map(|index| format!("row {index}")).collect();
    let side = |usual, last| {
        let rows = names.iter().map(|name| (name.as_str(), usual));
        with(&rows.chain([("last", last)]).collect::<Vec<_>>())
    };
    let outcome = gate(side(9e3, 1e3), side(1e3, 2e3), "--format markdown");
    assert!(outcome.stdout.len() < 65_536 && outcome.stdout.ends_with(" more)\n"));
    assert_gate(outcome, 1, &["| `last` |", "slower: mean +100%"]);
}

#[test]
fn it_shows_what_became_of_idle_time() {
    let with_loading = |time: f64| {
        Side::once(|program| {
            for _ in 0..11 {
                program.call("load", time);
                program.launch("gemm", 1e3);
                program.spend(1e3);
            }
        })
    };
    let text = diff(&with_loading(4e3), &with_loading(1e3), "")
        .succeed()
        .stdout;
    assert_line(
        &text,
        &["busy for 11.0 ms > 11.0 ms", "late 40.0 ms > 10.0 ms"],
    );
    assert_line(&text, &["load", "40.0 ms > 10.0 ms", "faster"]);
}

#[test]
fn colour_is_for_those_who_want_it() {
    let [old, new] = [1e3, 2e3].map(|time| with(&[("a\x1b[2Jb", time)]));
    let forced = || diff(&old, &new, "").env("CLICOLOR_FORCE", "1");
    let coloured = forced().succeed().stdout;
    assert!(coloured.contains("\x1b[31m") && !coloured.contains("\x1b[2J"));
    for plain in [forced().env("NO_COLOR", "1"), diff(&old, &new, "")] {
        assert!(!plain.succeed().stdout.contains('\x1b'));
    }
}

#[test]
fn only_changed_rows_show_and_they_fit_a_screen() {
    let names: Vec<_> = (0..300)
        .map(|index| format!("{index} {}", "long ".repeat(index % 50)))
        .collect();
    let side = |changed: usize| {
        let time = |index| if index < changed { 3e3 } else { 1e3 };
        with(&Vec::from_iter(
            names
                .iter()
                .enumerate()
                .map(|(index, name)| (name.as_str(), time(index))),
        ))
    };
    let old = side(0);
    for changed in [2, 200] {
        let new = side(changed);
        let text = command("diff")
            .args([old.as_ref(), new.as_ref()])
            .succeed()
            .stdout;
        assert_fits_screen(&text);
        assert!(
            text.starts_with(if changed == 2 {
                "A call of"
            } else {
                "The whole run takes 2.3 times"
            }),
            "{text}"
        );
        assert!(!text.lines().any(|line| line.ends_with("  same")), "{text}");
        assert_line(&text, &[&format!("{changed} rows are slower")]);
        assert_line(&text, &["Left out: ", "--all"]);
        let all = diff(&old, &new, "").succeed().stdout;
        assert!(
            names
                .iter()
                .all(|name| all.lines().any(|line| line.starts_with(name)))
        );
    }
}
