//! Tables for a terminal: columns of figures, and a name on each line.

use super::Escaped;
use std::fmt::{self, Display};

/// Maximum number of characters that are shown of a name.
const LONGEST_NAME: usize = 260;
const LONGEST_CELL: usize = 60;
/// Minimum width of a column. Most times fit it, so the columns of consecutive tables line up.
const NARROWEST_COLUMN: usize = 7;
/// A name keeps this many characters, even if its line is then too wide.
const NARROWEST_NAME: usize = 16;

/// How [`Table::render`] lays a table out.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// The names stand in the first column instead of the last.
    pub name_first: bool,
    /// The maximum width of a line. Longer names lose their middle.
    pub width: usize,
}

/// A table for a terminal. Each line ends with a newline, and all text is [`Escaped`].
#[derive(Clone, Debug)]
pub struct Table {
    /// The table's lines, of which the first has the headings.
    lines: Vec<Line>,
}

#[derive(Clone, Debug)]
struct Line {
    cells: Vec<String>,
    name: String,
    /// The escape sequences that turn the line's colours on and off.
    style: [String; 2],
}

impl Table {
    /// Creates a table that has only its headings.
    pub fn new(headings: &[&str], last_heading: &str) -> Self {
        let mut table = Self { lines: Vec::new() };
        table.add(headings, last_heading);
        table
    }

    /// Adds a line. Columns for which it has no cells stay blank.
    pub fn add(&mut self, cells: impl IntoIterator<Item: AsRef<str>>, name: &str) {
        self.add_styled(cells, name, "");
    }

    /// As [`add`](Self::add), with the line written between `{style}` and `{style:#}`.
    pub fn add_styled(
        &mut self,
        cells: impl IntoIterator<Item: AsRef<str>>,
        name: &str,
        style: impl Display,
    ) {
        let cells = cells.into_iter();
        let cells = cells.map(|cell| Escaped(cell.as_ref(), LONGEST_CELL).to_string());
        self.lines.push(Line {
            cells: cells.collect(),
            name: Escaped(name, LONGEST_NAME).to_string(),
            style: [format!("{style}"), format!("{style:#}")],
        });
    }

    /// Adds a line that counts the rows left out, if `all` exceeds `most_shown`.
    pub fn add_rest(&mut self, all: usize, most_shown: usize) {
        if all > most_shown {
            self.add([""], &format!("({} more)", all - most_shown));
        }
    }

    /// Removes the column with this heading.
    pub fn remove_column(&mut self, heading: &str) {
        let headings = &self.lines[0].cells;
        let Some(column) = headings.iter().position(|cell| cell == heading) else {
            return;
        };
        for line in &mut self.lines {
            if column < line.cells.len() {
                line.cells.remove(column);
            }
        }
    }

    /// Whether the table has no lines but its headings.
    pub fn is_empty(&self) -> bool {
        self.lines.len() == 1
    }

    /// The number of lines under the headings.
    pub fn len(&self) -> usize {
        self.lines.len() - 1
    }

    /// Each line's name and cells, the headings first.
    pub fn lines(&self) -> impl Iterator<Item = (&str, &[String])> {
        self.lines
            .iter()
            .map(|line| (line.name.as_str(), &line.cells[..]))
    }

    /// Keeps only this many lines under the headings.
    pub fn truncate(&mut self, rows: usize) {
        self.lines.truncate(rows.saturating_add(1));
    }

    /// The table as text.
    pub fn render(&self, layout: Layout) -> String {
        let columns = 0..self.lines[0].cells.len();
        let widths: Vec<_> = columns.map(|column| self.width_of(column)).collect();
        let of_figures: usize = widths.iter().map(|width| width + 2).sum();
        let room = layout
            .width
            .saturating_sub(of_figures + 2)
            .max(NARROWEST_NAME);
        let names = self.lines.iter().map(|line| line.name.chars().count());
        let name_width = names.max().unwrap_or(0).min(room);

        let mut out = String::new();
        for line in &self.lines {
            let mut figures = String::new();
            for (column, width) in widths.iter().enumerate() {
                let cell = line.cells.get(column).map_or("", String::as_str);
                figures += &format!("  {cell:>width$}");
            }
            let name = without_middle(&line.name, room);
            let text = match layout.name_first {
                true => format!("{name:name_width$}{figures}").trim_end().into(),
                false => format!("{figures}  {name}"),
            };
            let [style_on, style_off] = &line.style;
            out += &format!("{style_on}{text}{style_off}\n");
        }
        out
    }

    fn width_of(&self, column: usize) -> usize {
        let cells = self.lines.iter().filter_map(|line| line.cells.get(column));
        let widths = cells.map(|cell| cell.chars().count());
        widths.fold(NARROWEST_COLUMN, usize::max)
    }
}

/// Cuts a name to this many characters. Its end stays, since groups and numbers stand there.
fn without_middle(name: &str, width: usize) -> String {
    let length = name.chars().count();
    if length <= width {
        return name.into();
    }
    let end = width / 3;
    let start = name.chars().take(width - end - 1);
    start
        .chain(['…'])
        .chain(name.chars().skip(length - end))
        .collect()
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(Layout {
            name_first: false,
            width: usize::MAX,
        }))
    }
}
