//! Text fits 60 lines of 120 columns, unless `--all` is given.

use super::{MS, Script, US, h100, text_of};
use crate::support::{assert_line, command};
use std::collections::BTreeSet;

const OPTIONS: [&str; 6] = [
    "",
    "--tree",
    "--idle",
    "--by name",
    "--by thread --tree",
    "--over step",
];

#[track_caller]
fn assert_fits(text: &str) {
    assert!(
        text.lines().count() <= 60 && text.lines().all(|line| line.chars().count() <= 120),
        "{text}"
    );
}

/// Many ranges and kernels, whose long names differ only near their ends.
pub fn crowded(count: u64, steps: usize) -> Script {
    let (mut script, long) = (Script::new(), "long_".repeat(40));
    let letters = |number: u64| {
        String::from_iter(
            number
                .to_string()
                .bytes()
                .map(|digit| char::from(digit + 49)),
        )
    };
    for _ in 0..steps {
        script.range("step", |script| {
            for number in 1..=count {
                script.range(&format!("{long}{}", letters(number)), |script| {
                    script.now += 400 * US;
                    script.launch(
                        &format!("void ns::kernel<{long}, ns::Op{}>(int)", letters(number)),
                        MS + number,
                    );
                    script.wait();
                });
            }
        });
    }
    script
}

#[test]
fn a_real_profile_fits() {
    for options in OPTIONS {
        assert_fits(
            &command(&format!("report {options}"))
                .args([h100("traces/torch-train")])
                .succeed()
                .stdout,
        );
    }
}

#[test]
fn long_and_many_names_fit_and_all_shows_every_row() {
    let script = crowded(70, 6);
    for options in OPTIONS {
        let text = text_of(&script.export, options);
        assert_fits(&text);
        assert!(text.contains(" more"), "{text}");
    }
    let all = text_of(&script.export, "--all");
    assert_line(&all, &[&format!("{}ha ", "long_".repeat(40)), "6"]);
    let kernels = all
        .split("\n\n")
        .find(|block| block.starts_with("Device work "))
        .unwrap();
    let names = BTreeSet::from_iter(
        kernels
            .lines()
            .skip(1)
            .filter_map(|line| line.split("  ").next()),
    );
    assert_eq!(names.len(), 70, "{kernels}");
}

#[test]
fn a_program_without_device_work_fits_too() {
    let mut script = Script::new();
    for length in 1..200 {
        script.compute(&"x".repeat(length), MS);
    }
    let text = text_of(&script.export, "");
    assert_fits(&text);
    assert_line(&text, &["more: --all shows them"]);
    assert!(text_of(&script.export, "--all").lines().count() > 200);
}
