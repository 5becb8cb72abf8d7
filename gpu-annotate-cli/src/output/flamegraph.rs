//! The call tree as a picture.

use anyhow::{Context, Result, ensure};
use gpu_annotate_trace::Node;
use gpu_annotate_trace::text::Escaped;
use inferno::flamegraph::color::{BackgroundColor, BasicPalette, Palette};
use inferno::flamegraph::{Direction, Options, TextTruncateDirection, from_lines};

/// A node with less than this part of all time would be too narrow to see.
const NARROWEST: u64 = 10_000;
const DEEPEST: usize = 500;
/// Invisible, and no space.
const WORD_JOINER: char = '\u{2060}';

/// The tree as SVG. With device work it has two parts, by host time and by device time.
pub fn draw(tree: &[Node]) -> Result<Vec<u8>> {
    let has_device_time = tree.iter().any(|node| node.device_time > 0);
    let stacks = match has_device_time {
        true => [
            stacks(tree, &["Device time"], device_frame)?,
            stacks(tree, &["Host time"], host_frame)?,
        ]
        .concat(),
        false => stacks(tree, &[], host_frame)?,
    };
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
    // Each part has left out its own narrow frames, and the smaller part can be zoomed into.
    options.min_width = 0.0;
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

fn host_frame(node: &Node) -> (u64, &'static str) {
    (node.total, "")
}

fn device_frame(node: &Node) -> (u64, &'static str) {
    let mark = match (node.inferred_device_time > 0, node.is_device_time_estimate) {
        (false, false) => "",
        (true, false) => " (inferred)",
        (false, true) => " (estimate)",
        (true, true) => " (inferred estimate)",
    };
    (node.device_time, mark)
}

/// A line `outer;inner 123` for each node, with the time that no visible child covers. `frame` gives
/// a node's time, and what is added to its name.
fn stacks(
    tree: &[Node],
    above: &[&str],
    frame: fn(&Node) -> (u64, &'static str),
) -> Result<Vec<String>> {
    let time = |node: &Node| frame(node).0;
    let mut roots = tree.iter().filter(|node| node.parent.is_none());
    let all = roots.try_fold(0_u64, |sum, root| sum.checked_add(time(root)));
    let all = all
        .filter(|all| *all < u64::MAX / 4)
        .context("the trace's times are damaged")?;

    let (mut is_visible, mut uncovered) = (Vec::new(), Vec::new());
    for node in tree {
        let parent_is_visible = node.parent.is_none_or(|parent| is_visible[parent]);
        let visible = parent_is_visible && time(node) > all / NARROWEST && node.depth < DEEPEST;
        // Device work that overlaps on a queue can give children more time than their parent.
        let mut own = time(node);
        if let Some(parent) = node.parent.filter(|_| visible) {
            own = own.min(uncovered[parent]);
            uncovered[parent] -= own;
        }
        is_visible.push(visible);
        uncovered.push(own);
    }
    let (mut path, mut stacks) = (
        Vec::from_iter(above.iter().map(|name| name.to_string())),
        Vec::new(),
    );
    for ((node, time), _) in tree
        .iter()
        .zip(uncovered)
        .zip(is_visible)
        .filter(|(_, visible)| *visible)
    {
        path.truncate(above.len() + node.depth);
        path.push(frame_name(&format!("{}{}", node.title, frame(node).1)));
        stacks.push(format!("{} {time}", path.join(";")));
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
