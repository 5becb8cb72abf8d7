//! Lays paragraphs and tables out so that they fit one screen.

use gpu_annotate_trace::text::{Layout, Table};

/// The maximum height and width of the output, unless `--all` is given.
pub const LINES: usize = 60;
const COLUMNS: usize = 120;
/// A block that is shortened keeps at least this many rows, unless even that does not fit.
const FEWEST_ROWS: usize = 3;

/// Blocks of output, with a blank line between them.
pub struct Screen {
    blocks: Vec<Block>,
    shows_all: bool,
    has_any_height: bool,
    name_first: bool,
}

enum Block {
    /// Text that is never shortened.
    Text(String),
    /// Entries of one or more lines, with the most important first.
    List(Vec<String>),
    /// A table, with the lines that stand directly above it.
    Table(String, Table),
}

impl Screen {
    /// An empty screen. With `shows_all`, no row is left out and no name is cut.
    pub fn new(shows_all: bool, name_first: bool) -> Self {
        Self {
            blocks: Vec::new(),
            shows_all,
            has_any_height: shows_all,
            name_first,
        }
    }

    /// Whether no row is left out.
    pub fn shows_all(&self) -> bool {
        self.shows_all
    }

    /// Lets the output be as long as it needs, as when the user has asked for a number of entries.
    pub fn allow_any_height(&mut self) {
        self.has_any_height = true;
    }

    /// Adds lines that always show. Users' text in them must be escaped already.
    pub fn text(&mut self, text: impl AsRef<str>) {
        if !text.as_ref().is_empty() {
            self.blocks.push(Block::Text(Self::wrapped(text.as_ref())));
        }
    }

    /// Adds entries of which the last may be left out. Users' text must be escaped already.
    pub fn list(&mut self, entries: impl IntoIterator<Item: AsRef<str>>) {
        let entries: Vec<_> = entries
            .into_iter()
            .map(|entry| Self::wrapped(entry.as_ref()))
            .collect();
        if !entries.is_empty() {
            self.blocks.push(Block::List(entries));
        }
    }

    /// Adds a table whose last rows may be left out. An empty table is skipped.
    pub fn table(&mut self, table: Table) {
        if !table.is_empty() {
            self.blocks.push(Block::Table(String::new(), table));
        }
    }

    /// Adds a table of which no row may be left out.
    pub fn fixed_table(&mut self, table: Table) {
        if !table.is_empty() {
            self.blocks.push(Block::Text(table.render(self.layout())));
        }
    }

    /// Adds text with a table directly under it, or the text alone if the table is empty.
    pub fn titled_table(&mut self, title: &str, table: Table) {
        match table.is_empty() {
            true => self.text(title),
            false => self.blocks.push(Block::Table(Self::wrapped(title), table)),
        }
    }

    /// The finished text. Where it would be too long, the longest blocks lose their last rows.
    pub fn finish(mut self) -> String {
        let height = |blocks: &[Block], rows: usize| -> usize {
            blocks.iter().map(|block| block.height(rows) + 1).sum()
        };
        let mut most_rows = usize::MAX;
        if !self.has_any_height {
            let fits = |rows: &usize| height(&self.blocks, *rows) <= LINES + 1;
            most_rows = (FEWEST_ROWS..=LINES)
                .rev()
                .find(fits)
                .unwrap_or(FEWEST_ROWS);
            if !fits(&most_rows) {
                while self.blocks.len() > 1 && height(&self.blocks, most_rows) > LINES - 1 {
                    // Tables go first, since text and lists tell what was lost or where a thread hangs.
                    let table = self.blocks[1..]
                        .iter()
                        .rposition(|block| matches!(block, Block::Table(..)));
                    self.blocks
                        .remove(table.map_or(self.blocks.len() - 1, |place| place + 1));
                }
                self.text("(There is more: --all shows it.)");
            }
        }
        let layout = self.layout();
        let blocks = self.blocks.into_iter();
        Vec::from_iter(blocks.map(|block| block.render(most_rows, layout))).join("\n")
    }

    fn layout(&self) -> Layout {
        Layout {
            name_first: self.name_first,
            width: if self.shows_all { usize::MAX } else { COLUMNS },
        }
    }

    /// Breaks long lines at spaces. Continuation lines are indented a little further than the first.
    fn wrapped(text: &str) -> String {
        let mut out = String::new();
        for line in text.lines() {
            let indent = " ".repeat((line.len() - line.trim_start().len()).min(COLUMNS / 2) + 3);
            let options = textwrap::Options::new(COLUMNS)
                .subsequent_indent(&indent)
                .word_splitter(textwrap::WordSplitter::NoHyphenation);
            out += &textwrap::fill(line, options);
            out.push('\n');
        }
        out
    }
}

impl Block {
    /// How many lines the block takes if it may show this many rows.
    fn height(&self, most_rows: usize) -> usize {
        match self {
            Self::Text(text) => text.lines().count(),
            Self::List(entries) => {
                let shown = entries.iter().take(most_rows);
                shown.map(|entry| entry.lines().count()).sum::<usize>()
                    + usize::from(entries.len() > most_rows)
            }
            Self::Table(title, table) => {
                title.lines().count() + 1 + table.len().min(most_rows.saturating_add(1))
            }
        }
    }

    fn render(self, most_rows: usize, layout: Layout) -> String {
        let left_out = |count: usize| format!("({} more: --all shows them)", count - most_rows);
        match self {
            Self::Text(text) => text,
            Self::List(entries) if entries.len() > most_rows => {
                entries[..most_rows].concat() + &left_out(entries.len()) + "\n"
            }
            Self::List(entries) => entries.concat(),
            Self::Table(title, mut table) => {
                // One more row takes no more room than the line that would count it.
                if table.len() > most_rows.saturating_add(1) {
                    let rest = left_out(table.len());
                    table.truncate(most_rows);
                    table.add([""], &rest);
                }
                title + &table.render(layout)
            }
        }
    }
}
