//! The call tree as a picture.

use crate::io::input::Input;
use anyhow::{Context, Result, ensure};
use gpu_annotate_trace::Node;
use gpu_annotate_trace::text::Escaped;
use inferno::flamegraph::color::{BackgroundColor, BasicPalette, Palette};
use inferno::flamegraph::{Direction, Options, TextTruncateDirection, from_lines};
use std::path::Path;

/// A node with less than this part of all time would be too narrow to see.
const NARROWEST: u64 = 10_000;
const DEEPEST: usize = 500;
/// Invisible, and no space.
const WORD_JOINER: char = '\u{2060}';

pub fn save(tree: &[Node], path: &Path) -> Result<()> {
    let save = || {
        let is_trace =
            path.is_file() && Input::peek(path).is_ok_and(|old| crate::formats::is_recording(&old));
        ensure!(
            !is_trace,
            "that is a trace or a profile; name the picture to write"
        );
        Ok(std::fs::write(path, draw(tree)?)?)
    };
    save().with_context(|| format!("cannot draw {}", path.display()))
}

pub fn draw(tree: &[Node]) -> Result<Vec<u8>> {
    let stacks = stacks(tree)?;
    ensure!(!stacks.is_empty(), "the trace has no push/pop ranges");
    let mut options = Options::default();
    options.title = "Time in ranges".into();
    options.count_name = "ns".into();
    options.name_type = "Range:".into();
    options.direction = Direction::Inverted;
    options.text_truncate_direction = TextTruncateDirection::Right;
    options.colors = Palette::Basic(BasicPalette::Aqua);
    options.bgcolors = Some(BackgroundColor::Grey);
    options.deterministic = true;
    // This keeps the lines' order, reversed, so the longest sibling stays first.
    options.flame_chart = true;
    let mut svg = Vec::new();
    from_lines(
        &mut options,
        stacks.iter().rev().map(String::as_str),
        &mut svg,
    )?;
    Ok(svg)
}

/// A line `outer;inner 123` for each node, with the time that no visible child covers.
fn stacks(tree: &[Node]) -> Result<Vec<String>> {
    let mut roots = tree.iter().filter(|node| node.parent.is_none());
    let all = roots.try_fold(0_u64, |sum, root| sum.checked_add(root.total));
    let all = all
        .filter(|all| *all < u64::MAX)
        .context("the trace's times are damaged")?;
    let is_visible = |node: &Node| node.total > all / NARROWEST && node.depth < DEEPEST;

    let mut uncovered: Vec<_> = tree.iter().map(|node| node.total).collect();
    for node in tree.iter().filter(|node| is_visible(node)) {
        if let Some(parent) = node.parent {
            uncovered[parent] = uncovered[parent].saturating_sub(node.total);
        }
    }
    let (mut path, mut stacks) = (Vec::new(), Vec::new());
    for (node, time) in tree.iter().zip(uncovered) {
        if is_visible(node) {
            path.truncate(node.depth);
            path.push(frame_name(&node.title));
            stacks.push(format!("{} {time}", path.join(";")));
        }
    }
    Ok(stacks)
}

/// Keeps a name from being read as the syntax of those lines: a semicolon separates, a number at
/// the end is a count, `_[k]` is a tag, and `# ` begins a comment.
fn frame_name(title: &str) -> String {
    let mut name = Escaped(title, 200).to_string();
    name = name
        .replace(';', "；")
        .replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}");
    if name.is_empty() || name.starts_with(|c: char| c == '#' || c.is_whitespace()) {
        name.insert(0, WORD_JOINER);
    }
    let last_word = name.rsplit(' ').next().unwrap_or_default();
    let ends_like_a_count = last_word.chars().all(|c| c.is_ascii_digit() || c == '.');
    if ends_like_a_count || name.ends_with(char::is_whitespace) || last_word.contains("_[") {
        name.push(WORD_JOINER);
    }
    name
}
